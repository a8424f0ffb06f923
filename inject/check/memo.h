// Remembers how calls that repeat were prepared for their check, in a few MiB at most.
#ifndef FIRSTNAN_INJECT_CHECK_MEMO_H
#define FIRSTNAN_INJECT_CHECK_MEMO_H

#include "inject/check/queued_op.h"
#include "inject/check/scan_plan.h"
#include "inject/op_key.h"

enum {
    MEMO_MAX_BYTES = 6 << 20
};

// All that follows from an op's description and its context.
typedef struct {
    QueuedOp op;
    ScanPlan plan; // if the op is scanned
} Prepared;

static inline bool is_scanned(const QueuedOp *op) {
    return op->method != METHOD_PROBE && op->output_count > 0;
}

// False if nothing is kept under the key for this context, or the allocations have changed since.
// It leaves the op's `scalars` as they are.
bool memo_recall(OpKey *key, const void *context, Prepared *prepared);

// After memo_recall has failed, and the op has been described. It keeps a key only once that has
// come twice, so calls that never repeat cost no memory.
void memo_offer(const OpKey *key, const void *context, const Prepared *prepared);

#endif
