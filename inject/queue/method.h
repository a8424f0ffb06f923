// The interface of a checking method. There are three, each in a folder of its own: scan/ for
// library calls, probe/ for kernels that can be recompiled, and inferred/ for other kernels.
//
// check/ calls the first three functions, around the op. The queue calls the others once the op's
// record has arrived. Nothing else needs to know how a method works.
#ifndef FIRSTNAN_INJECT_QUEUE_METHOD_H
#define FIRSTNAN_INJECT_QUEUE_METHOD_H

#include "inject/queue/pending.h"
#include "inject/queue/streams.h"

// One launch of the scan kernel.
typedef struct {
    unsigned blocks, threads;
    ScanLaunch launch;
} ScanPlan;

// All that follows from an op's description and its context, and so can be reused when it repeats.
typedef struct {
    QueuedOp op;
    ScanPlan scan; // if the op is scanned
} Prepared;

// One call of an op, from its description until its check is queued.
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

enum {
    RESULT_MAX_INPUTS = 2 * OP_MAX_OPERANDS // an op may read each of its outputs too
};

// The functions that are marked optional may be NULL.
typedef struct CheckMethod {
    Method id;

    // Optional. Plans the check of an op that has outputs.
    void (*plan)(Prepared *prepared, const Op *op, const Context *context);
    // These queue what must run before and after the op, with the lane locked. The first is
    // optional. The second submits or cancels the `pending`; `id` is NULL if the result is to be
    // ignored.
    void (*before)(Check *check);
    void (*after)(Check *check, const CallId *id, bool ran);
    // Optional. Whether two calls of one operator, alike in their operands, may share a record.
    bool (*can_share)(const QueuedOp *op, const QueuedOp *later);

    // Optional. Sees every record first.
    void (*learn)(const QueuedOp *op, const Record *record);
    // Whether the record has more to tell than magnitudes, though no output is bad.
    bool (*has_news)(const QueuedOp *op, const Record *record);
    // The bits of an output's largest finite magnitude, from its word in the record.
    uint64_t (*magnitude)(FloatFormat format, uint64_t word);
    // Completes an output that has its magnitude and its counts.
    void (*read_output)(const QueuedOp *op, const Record *record, size_t index,
                        OutputResult *output);
    // Gives how many inputs it filled in.
    size_t (*read_inputs)(const QueuedOp *op, const Record *record,
                          InputResult inputs[RESULT_MAX_INPUTS]);
    // For a method that raises alarms: makes the record that one stands for. `op` is a copy.
    bool (*read_alarm)(QueuedOp *op, uint64_t alarm, Record *record);
} CheckMethod;

static inline bool is_scanned(const QueuedOp *op) {
    return !method_sees_stores(op->method->id) && op->output_count > 0;
}

#endif
