#include "inject/check/results.h"

#include "inject/system/clock.h"
#include "reports/float_format.h"

static Operand operand_of(const Tensor *tensor) {
    return (Operand){tensor->name, tensor->format, tensor_extent(tensor)};
}

void queued_op_init(QueuedOp *queued, const Op *op, CallId id, uint64_t sequence) {
    queued->id = id;
    queued->sequence = sequence;
    queued->calls = 1;
    queued->method = op->method;
    queued->complete = !op->unchecked;
    queued->dense_outputs = 0;
    queued->input_count = op->input_count;
    queued->output_count = op->output_count;
    for (size_t i = 0; i < op->input_count; i++) {
        queued->inputs[i] = operand_of(&op->inputs[i]);
    }
    for (size_t i = 0; i < op->output_count; i++) {
        queued->outputs[i] = operand_of(&op->outputs[i]);
        queued->dense_outputs |= (uint32_t)tensor_is_dense(&op->outputs[i]) << i;
    }
}

bool queued_op_can_merge(const QueuedOp *queued, const Op *op) {
    bool same = queued->complete == !op->unchecked && queued->output_count == op->output_count;
    for (size_t i = 0; same && i < op->output_count; i++) {
        same = queued->outputs[i].name == op->outputs[i].name &&
               queued->outputs[i].dtype == op->outputs[i].format;
    }
    return same;
}

static bool has_bit(uint32_t bits, size_t index) {
    return bits >> index & 1;
}

static OutputResult read_output(const QueuedOp *queued, const ScanRecord *record, size_t index,
                                uint32_t contested) {
    bool all_known = queued->method == METHOD_SCAN ? has_bit(queued->dense_outputs, index)
                                                   : !has_bit(record->nonfinite_regions, index);
    OutputResult output = {
        .operand = queued->outputs[index],
        .absmax = format_decode(queued->outputs[index].dtype, record->magnitudes[index]),
        .replaced = all_known && queued->calls == 1};
    if (record->bad_calls > 0 && has_bit(record->bad_regions, index)) {
        const BadValues *bad = &record->bad[index];
        output.nan = bad->counts.nan;
        output.pos_inf = bad->counts.pos_inf;
        output.neg_inf = bad->counts.neg_inf;
        output.first_index = bad->first_index;
        output.elements = bad->elements;
        output.bad_extent = (Extent){bad->begin, bad->end};
        output.ambiguous = has_bit(record->stale_regions | contested, index);
    }
    return output;
}

void queued_op_report(const QueuedOp *queued, const ScanRecord *record, uint32_t contested) {
    OutputResult outputs[OP_MAX_OPERANDS];
    for (size_t i = 0; i < queued->output_count; i++) {
        outputs[i] = read_output(queued, record, i, contested);
    }
    bool bad = record->bad_calls > 0;
    journal_add_result(&(CallResult){.operator_index = queued->id.operator_index,
                                     .method = queued->method,
                                     .calls = queued->calls,
                                     .bad_calls = record->bad_calls,
                                     .call = bad ? record->bad_call : queued->id.call,
                                     .sequence = bad ? record->bad_sequence : queued->sequence,
                                     .time = bad ? clock_seconds(CLOCK_REALTIME) : 0,
                                     .inputs = queued->inputs,
                                     .input_count = queued->input_count,
                                     .outputs = outputs,
                                     .output_count = queued->output_count,
                                     .complete = queued->complete});
}
