// Remembers how calls that repeat were prepared for their check, in a few MiB at most.
#ifndef FIRSTNAN_INJECT_CHECK_MEMO_H
#define FIRSTNAN_INJECT_CHECK_MEMO_H

#include "inject/program/op.h"
#include "inject/queue/method.h"

enum {
    MEMO_MAX_BYTES = 6 << 20
};

// False if nothing is kept under the key for this context, or the allocations have changed since.
// It leaves the op's `scalars` as they are.
bool memo_recall(OpKey *key, const void *context, Prepared *prepared);

// After memo_recall has failed, and the op has been described. It keeps a key only once that has
// come twice, so calls that never repeat cost no memory.
void memo_offer(const OpKey *key, const void *context, const Prepared *prepared);

#endif
