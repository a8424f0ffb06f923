// Queues the checks of one op on the op's own stream. It never waits and never allocates, but
// for the call that --dump names.
#ifndef FIRSTNAN_INJECT_CHECK_CHECK_H
#define FIRSTNAN_INJECT_CHECK_CHECK_H

#include "inject/check/memo.h"
#include "inject/check/pending.h"
#include "inject/check/streams.h"

typedef struct {
    Stream stream;
    const CallStack *stack; // as in an Op
    void *const *return_slot;
    const Op *described; // NULL for an op that was recalled
    Prepared prepared;
    Lane *lane;
    Pending *pending; // NULL when nothing is checked
    CallId id;        // known from check_begin on, if `is_counted`
    bool is_counted;
    bool is_excluded;  // by the user
    bool is_described; // its outputs are all that it may write
} Check;

// The caller fills in `stream`, and then prepares the check with one of these two. An op that is
// described must outlive the check. Its `key` is the one that was not recalled, or NULL.
bool check_recall(Check *check, OpKey *key, void *const *return_slot);
void check_prepare(Check *check, Op *op, const OpKey *key);

// A kernel is queued between these two calls; any other op may be queued before both. `ran` is
// false if the driver refused it.
void check_begin(Check *check);
void check_end(Check *check, bool ran);

// Their bookkeeping alone, for an op whose check is part of a graph. The first says whether the op
// should get a `pending`, and the last gives the ID to submit that with.
bool check_count(Check *check);
void check_mark_crowded(Check *check, bool has_lane);
const CallId *check_account(Check *check, bool ran);

// Tells the twin of a probed op where to write. The check has begun, and has a `pending`.
void check_aim_probe(const Check *check, ProbeArgument *probe);

#endif
