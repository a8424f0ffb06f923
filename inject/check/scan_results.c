#include "inject/check/scan_results.h"

#include "inject/ranges.h"

// An inferred region may run on over an input, and the kernel may really have written there.
static bool was_written_to(const QueuedOp *queued, const Record *record, Extent extent) {
    bool written = false;
    for (size_t i = 0; queued->method == METHOD_INFERRED && i < queued->output_count; i++) {
        written |= has_bit(record->bad_outputs, i) &&
                   extents_overlap(extent, (Extent){record->bad[i].begin, record->bad[i].end});
    }
    return written;
}

static void read_look(const QueuedOp *queued, const Record *record, size_t index,
                      InputResult *input) {
    size_t slot = __builtin_popcount(queued->looked_inputs & ((1U << index) - 1));
    const RangeTally *tally = &record->scan.inputs[slot];
    if (was_written_to(queued, record, input->operand.extent)) {
        return;
    }
    if (!has_bit(record->scan.whole_inputs, slot)) {
        input_take_sample(input, tally);
        return;
    }
    input_take_range(input, tally, record->bad_call);
    if (has_bit(queued->cut_inputs, index) && input->state == INPUT_FINITE) {
        input->state = INPUT_UNKNOWN;
    }
}

uint64_t scan_older_neg_inf(const QueuedOp *queued, const Record *record, size_t output) {
    bool is_held = queued->method == METHOD_INFERRED && has_bit(record->held_outputs, output);
    return is_held ? record->scan.kept_neg_inf[output] : 0;
}

static void read_held(const Record *record, size_t output, InputResult *input) {
    bool is_held = has_bit(record->held_outputs, output);
    input->state = is_held ? INPUT_BAD : INPUT_FINITE;
    input->values = is_held ? record->scan.held_values[output] : 0;
    input->bad_address = is_held ? record->scan.held_addresses[output] : 0;
}

// A kernel may get one tensor twice, as its output and as a const input.
static void read_if_in_place(const QueuedOp *queued, const Record *record, InputResult *input) {
    for (size_t i = 0; i < queued->output_count; i++) {
        const Operand *output = &queued->outputs[i].operand;
        if (output->extent.begin == input->operand.extent.begin &&
            output->dtype == input->operand.dtype && input->operand.integer.bits == 0) {
            input->operand.extent = output->extent;
            read_held(record, i, input);
        }
    }
}

size_t scan_read_inputs(const QueuedOp *queued, const Record *record,
                        InputResult inputs[RESULT_MAX_INPUTS]) {
    bool is_inferred = queued->method == METHOD_INFERRED;
    size_t count = 0;
    for (; count < queued->input_count; count++) {
        inputs[count] = (InputResult){.operand = queued->inputs[count]};
        if (record->bad_calls > 0 && has_bit(queued->looked_inputs, count)) {
            read_look(queued, record, count, &inputs[count]);
        } else if (is_inferred) {
            read_if_in_place(queued, record, &inputs[count]);
        }
    }
    for (size_t i = 0; is_inferred && i < queued->output_count; i++, count++) {
        inputs[count] = (InputResult){.operand = queued->outputs[i].operand};
        inputs[count].operand.is_read = false;
        read_held(record, i, &inputs[count]);
    }
    return count;
}
