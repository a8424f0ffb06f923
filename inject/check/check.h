// Takes one op through its check. The op is counted in the recorder and gets a record from the
// queue, and its method queues what it needs on the op's own stream. Nothing here waits or
// allocates, except for the call that --dump names.
#ifndef FIRSTNAN_INJECT_CHECK_CHECK_H
#define FIRSTNAN_INJECT_CHECK_CHECK_H

#include "inject/program/op.h"
#include "inject/queue/method.h"

// The caller fills in the check's `stream`, and then prepares it in one of these two ways.

// False unless an equal call is remembered.
bool check_recall(Check *check, OpKey *key, void *const *return_slot);

// The op must outlive the check. It is remembered under `key`, unless that is NULL.
void check_prepare(Check *check, const Op *op, const CheckMethod *method, MethodData data,
                   const OpKey *key);

// The same for a library call, whose outputs are exact.
void check_prepare_call(Check *check, const Op *op, const OpKey *key);

// A kernel is queued between these two calls; any other op may be queued before both. `ran` is
// false if the driver refused it.
void check_begin(Check *check);
void check_end(Check *check, bool ran);

// Their bookkeeping alone, for an op whose check is part of a graph. The first says whether the op
// should get a `pending`, and the last gives the ID to submit that with.
bool check_count(Check *check);
void check_mark_crowded(Check *check, bool has_lane);
const CallId *check_account(Check *check, bool ran);

#endif
