// Reads a published record into the tracker's terms.
#ifndef FIRSTNAN_INJECT_CHECK_RESULTS_H
#define FIRSTNAN_INJECT_CHECK_RESULTS_H

#include "inject/journal/journal.h"
#include "inject/op.h"
#include "kernels/probe.h"

// What the host must remember of an op until its record arrives.
typedef struct {
    CallId id;
    uint64_t sequence;
    uint64_t calls; // more than 1 when later calls share the record
    Moment last_moment;
    Method method;
    const Twin *twin;
    bool is_detailed; // its first call
    Exchange exchange;
    uint64_t collectives;
    bool complete;
    bool is_provisional;
    bool divides;
    bool only_looks;
    bool has_unseen_inputs;
    bool has_moved; // those calls' outputs are not all at the same addresses
    bool inputs_have_moved;
    uint32_t dense_outputs;             // a bit for each that fills its extent
    uint32_t looked_inputs, cut_inputs; // the scan looks at these, and at only part of those
    uint64_t measure_key;
    struct Dump *dump;
    uint64_t row_lengths[OP_MAX_OPERANDS];
    size_t input_count, output_count, candidate_count, argument_count;
    Operand inputs[OP_MAX_OPERANDS], outputs[OP_MAX_OPERANDS], candidates[OP_MAX_OPERANDS];
    OpArgument arguments[OP_MAX_ARGUMENTS];
} QueuedOp;

static inline bool has_bit(uint32_t bits, size_t index) {
    return bits >> index & 1;
}

void queued_op_init(QueuedOp *queued, const Op *op, CallId id, uint64_t sequence);

// Whether another call of the operator may publish into the same record.
bool queued_op_can_merge(const QueuedOp *queued, const Op *op);
void queued_op_merge(QueuedOp *queued, const Op *op, CallId id);

// `contested` has a bit for each output that another stream may have written meanwhile.
void queued_op_report(const QueuedOp *queued, const Record *record, uint32_t contested);

// For a probed op whose record will never arrive, though its alarm did.
void queued_op_report_alarm(const QueuedOp *queued, uint64_t alarm);

#endif
