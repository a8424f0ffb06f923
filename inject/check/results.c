#include "inject/check/results.h"

#include <string.h>
#include <sys/param.h>

#include "inject/check/exchanges.h"
#include "inject/check/probe_results.h"
#include "inject/check/scan_results.h"
#include "inject/dump/dump.h"
#include "inject/program/narrowing.h"
#include "inject/system/clock.h"
#include "reports/float_format.h"

_Static_assert(SCAN_UNKNOWN_INDEX == UNKNOWN_INDEX, "a scan's index is reported as it comes");
_Static_assert((int)OP_MAX_OPERANDS <= RESULT_MAX_OUTPUTS, "the tracker has room for them all");

static Operand operand_of(const Tensor *tensor, bool is_read) {
    return (Operand){.name = tensor->name,
                     .dtype = tensor->format,
                     .is_read = is_read,
                     .extent = tensor_extent(tensor),
                     .integer = tensor->integer};
}

// A strided vector is described as a matrix of one row.
static uint64_t row_length_of(const Tensor *tensor) {
    return tensor->rows > 1 && tensor->columns * tensor->batches > 1 ? tensor->rows : 0;
}

void queued_op_init(QueuedOp *queued, const Op *op, CallId id, uint64_t sequence) {
    queued->id = id;
    queued->sequence = sequence;
    queued->calls = 1;
    queued->method = op->method;
    queued->twin = op->twin;
    queued->is_detailed = op->is_detailed;
    queued->exchange = op->exchange;
    queued->collectives = exchanges_collectives();
    queued->complete = !op->unchecked;
    queued->is_provisional = false;
    queued->divides = op->divides;
    queued->only_looks = op->only_looks;
    queued->has_unseen_inputs = op->has_unseen_inputs;
    queued->has_moved = queued->inputs_have_moved = false;
    queued->last_moment = id.moment;
    queued->looked_inputs = op->looked_inputs;
    queued->cut_inputs = 0;
    queued->measure_key = op->measure_key;
    queued->dump = op->dump;
    queued->dense_outputs = 0;
    queued->input_count = op->input_count;
    queued->output_count = op->output_count;
    queued->candidate_count = op->candidate_count;
    memcpy(queued->candidates, op->candidates, op->candidate_count * sizeof(Operand));
    queued->argument_count = op->argument_count;
    memcpy(queued->arguments, op->arguments, op->argument_count * sizeof(OpArgument));
    for (size_t i = 0; i < op->input_count; i++) {
        queued->inputs[i] = operand_of(&op->inputs[i], true);
        queued->cut_inputs |= (uint32_t)(op->inputs[i].own_rows != 0) << i;
    }
    for (size_t i = 0; i < op->output_count; i++) {
        bool is_read =
            op->twin ? op->twin->outputs.items[i].is_atomic : op->method == METHOD_INFERRED;
        queued->outputs[i] = operand_of(&op->outputs[i], is_read);
        queued->row_lengths[i] = row_length_of(&op->outputs[i]);
        queued->dense_outputs |= (uint32_t)tensor_is_dense(&op->outputs[i]) << i;
    }
}

static bool are_alike(const Operand *operands, const Tensor *tensors, size_t count) {
    bool same = true;
    for (size_t i = 0; same && i < count; i++) {
        same = operands[i].name == tensors[i].name && operands[i].dtype == tensors[i].format;
    }
    return same;
}

bool queued_op_can_merge(const QueuedOp *queued, const Op *op) {
    return queued->complete == !op->unchecked && queued->twin == op->twin &&
           !queued->exchange.role && !op->exchange.role && !queued->dump && !op->dump &&
           queued->looked_inputs == op->looked_inputs && queued->input_count == op->input_count &&
           queued->output_count == op->output_count &&
           are_alike(queued->inputs, op->inputs, op->input_count) &&
           are_alike(queued->outputs, op->outputs, op->output_count);
}

// One call's region may have been narrowed, and another's not.
void queued_op_merge(QueuedOp *queued, const Op *op, CallId id) {
    queued->calls++;
    queued->last_moment = id.moment;
    queued->candidate_count = 0;
    queued->has_unseen_inputs |= op->has_unseen_inputs;
    for (size_t i = 0; i < op->input_count; i++) {
        queued->cut_inputs |= (uint32_t)(op->inputs[i].own_rows != 0) << i;
        queued->inputs_have_moved |= queued->inputs[i].extent.begin != op->inputs[i].address;
    }
    for (size_t i = 0; i < op->output_count; i++) {
        Extent *extent = &queued->outputs[i].extent;
        if (extent->begin == op->outputs[i].address) {
            extent->end = MAX(extent->end, tensor_extent(&op->outputs[i]).end);
        } else {
            queued->has_moved = true;
        }
        if (queued->row_lengths[i] != row_length_of(&op->outputs[i])) {
            queued->row_lengths[i] = 0;
        }
    }
}

static bool is_replaced(const QueuedOp *queued, const Record *record, size_t index) {
    if (queued->calls > 1 || queued->method == METHOD_PROBE) {
        return false;
    }
    uint32_t holding_older = record->bad_calls ? record->stale_outputs : record->nonfinite_outputs;
    return queued->method == METHOD_SCAN ? has_bit(queued->dense_outputs, index)
                                         : !has_bit(holding_older, index);
}

static void read_output(OutputResult *output, const QueuedOp *queued, const Record *record,
                        size_t index, uint32_t contested) {
    FloatFormat format = queued->outputs[index].dtype;
    uint64_t magnitude = record->magnitudes[index];
    *output = (OutputResult){0};
    output->operand = queued->outputs[index];
    output->absmax =
        format_decode(format, queued->twin ? probe_magnitude(format, magnitude) : magnitude);
    output->replaced = is_replaced(queued, record, index);
    output->last_index = UNKNOWN_INDEX;
    if (record->bad_calls == 0 || !has_bit(record->bad_outputs, index)) {
        return;
    }
    const BadValues *bad = &record->bad[index];
    output->nan = bad->counts.nan;
    output->pos_inf = bad->counts.pos_inf;
    output->neg_inf = bad->counts.neg_inf;
    output->bad_extent = (Extent){bad->begin, bad->end};
    output->ambiguous = has_bit(record->stale_outputs | contested, index);
    if (!queued->twin) {
        output->first_index = bad->scan.first_index;
        output->last_index = bad->scan.last_index;
        output->older_neg_inf = scan_older_neg_inf(queued, record, index);
        output->elements = bad->scan.elements;
        output->row_length = queued->row_lengths[index];
    }
}

// The record of a single call need not say when that was.
static Moment moment_of(const QueuedOp *queued, const Record *record, RecordMoment recorded) {
    bool is_recorded = queued->calls > 1 && record->bad_calls > 0;
    return is_recorded ? (Moment){recorded.serial, recorded.step} : queued->id.moment;
}

static uint64_t last_bad_call(const Record *record) {
    if (record->bad_calls <= 1) {
        return record->bad_calls ? record->bad_call : 0;
    }
    return record->last_bad_call;
}

// With no NaN or Inf in sight, as in most of a run, nobody asks about a call's inputs.
static bool needs_inputs(const QueuedOp *queued, const Record *record) {
    bool has_met_any = queued->twin ? record->probe.loaded != 0 : record->held_outputs != 0;
    return record->bad_calls > 0 || has_met_any || queued->is_detailed || queued->dump ||
           queued->exchange.role || journal_follows_values();
}

static void report(const QueuedOp *queued, const Record *record, uint32_t contested,
                   bool saw_all_loads) {
    OutputResult outputs[OP_MAX_OPERANDS];
    for (size_t i = 0; i < queued->output_count; i++) {
        read_output(&outputs[i], queued, record, i, contested);
    }
    InputResult inputs[RESULT_MAX_INPUTS];
    size_t input_count = 0;
    if (needs_inputs(queued, record)) {
        input_count = queued->twin ? probe_read(queued, record, saw_all_loads, inputs, outputs)
                                   : scan_read_inputs(queued, record, inputs);
    }
    if (queued->dump) {
        dump_share_evidence(queued->dump, inputs, input_count, outputs, queued->output_count);
    }
    bool bad = record->bad_calls > 0;
    CallResult result = {.operator_index = queued->id.operator_index,
                         .method = queued->method,
                         .calls = queued->calls,
                         .bad_calls = record->bad_calls,
                         .call = bad ? record->bad_call : queued->id.call,
                         .sequence = bad ? record->bad_sequence : queued->sequence,
                         .time = bad ? clock_seconds(CLOCK_REALTIME) : 0,
                         .moment = moment_of(queued, record, record->bad_moment),
                         .last_bad_call = last_bad_call(record),
                         .last_bad_moment = moment_of(queued, record, record->last_bad_moment),
                         .last_moment = queued->last_moment,
                         .inputs = inputs,
                         .input_count = input_count,
                         .outputs = outputs,
                         .output_count = queued->output_count,
                         .arguments = queued->arguments,
                         .argument_count = queued->argument_count,
                         .complete = queued->complete,
                         .is_provisional = queued->is_provisional,
                         .divides = queued->divides,
                         .only_looks = queued->only_looks,
                         .has_unseen_inputs = queued->has_unseen_inputs,
                         .collectives = queued->collectives};
    if (queued->exchange.role) {
        exchange_report(queued->exchange, &result);
    } else {
        journal_add_result(&result);
    }
}

void queued_op_report(const QueuedOp *queued, const Record *record, uint32_t contested) {
    if (queued->measure_key) {
        narrowing_learn(queued->measure_key, queued->outputs, record->scan.changed_stretches,
                        queued->output_count);
    }
    report(queued, record, contested, queued->twin && !queued->twin->has_unseen_loads);
}

void queued_op_report_alarm(const QueuedOp *queued, uint64_t alarm) {
    Record record;
    if (probe_record_alarm(queued, alarm, &record)) {
        report(queued, &record, 0, false);
    }
}
