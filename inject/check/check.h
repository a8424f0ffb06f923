// check/ takes one op through its check, whatever the method. Nothing here waits for the device,
// except for the call that --dump names.
//
// First the check is prepared. For a kernel, choice.h picks the method, and a library call is
// always scanned. A call that repeats takes its preparation from memo.h. Then check_begin counts
// the call in the recorder and reserves a record, and check_end has the method submit it. A call
// that gets no full check goes to skipped.h.
//
// The op then waits for its record in queue/pending.h.
#ifndef FIRSTNAN_INJECT_CHECK_CHECK_H
#define FIRSTNAN_INJECT_CHECK_CHECK_H

#include "inject/program/op.h"
#include "inject/queue/method.h"

// The caller fills in the check's `stream`, and then calls one of the next three functions.

// Prepares the check from the memo. Returns false unless an equal call is remembered.
bool check_recall(Check *check, OpKey *key, void *const *return_slot);

// Prepares the check from a description, which must outlive the check. The result is remembered
// under `key`, unless that is NULL.
void check_prepare(Check *check, const Op *op, const CheckMethod *method, MethodData data,
                   const OpKey *key);

// Does the same for a library call, whose outputs are known exactly.
void check_prepare_call(Check *check, const Op *op, const OpKey *key);

// A kernel is queued between these two calls; any other op may be queued before both. `ran` is
// false if the driver refused it.
void check_begin(Check *check);
void check_end(Check *check, bool ran);

// These do only the bookkeeping of check_begin and check_end, for an op whose check is part of a
// graph. check_count says whether the op should get a `pending`, and check_account returns the ID
// to submit that with.
bool check_count(Check *check);
void check_mark_crowded(Check *check, bool has_lane);
const CallId *check_account(Check *check, bool ran);

#endif
