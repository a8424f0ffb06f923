// Reads a published record into the tracker's terms.
#ifndef FIRSTNAN_INJECT_CHECK_RESULTS_H
#define FIRSTNAN_INJECT_CHECK_RESULTS_H

#include "inject/journal/journal.h"
#include "inject/op.h"

// What the host must remember of an op until its record arrives.
typedef struct {
    CallId id;
    uint64_t sequence;
    uint64_t calls; // more than 1 when later calls share the record
    Method method;
    bool complete;
    uint32_t dense_outputs; // a bit for each that fills its extent
    size_t input_count, output_count;
    Operand inputs[OP_MAX_OPERANDS], outputs[OP_MAX_OPERANDS];
} QueuedOp;

void queued_op_init(QueuedOp *queued, const Op *op, CallId id, uint64_t sequence);

// Whether another call of the operator may publish into the same record.
bool queued_op_can_merge(const QueuedOp *queued, const Op *op);

// `contested` has a bit for each output that another stream may have written meanwhile.
void queued_op_report(const QueuedOp *queued, const ScanRecord *record, uint32_t contested);

#endif
