// The memo is a cache of prepared checks, by the key of their call. Training makes the same calls
// at every step, so most calls need not be described and planned again.
#ifndef FIRSTNAN_INJECT_CHECK_MEMO_H
#define FIRSTNAN_INJECT_CHECK_MEMO_H

#include "inject/program/op.h"
#include "inject/queue/method.h"

enum {
    MEMO_MAX_BYTES = 6 << 20
};

// Returns false if nothing is kept under the key for this context, or if the allocations have
// changed since. It leaves the op's `scalars` as they are.
bool memo_recall(OpKey *key, const void *context, Prepared *prepared);

// Call this after memo_recall has failed and the op has been prepared. A key is kept only when it
// comes a second time, so calls that never repeat cost no memory.
void memo_offer(const OpKey *key, const void *context, const Prepared *prepared);

#endif
