#include "reports/diagnosis/narrowed_masks.h"

#include "reports/float_format.h"

static bool has_mask_argument(const CallResult *result, FloatFormat dtype) {
    for (size_t i = 0; i < result->argument_count; i++) {
        const OpArgument *argument = &result->arguments[i];
        if (!argument->text && !argument->is_integer && argument->number < -format_limit(dtype)) {
            return true;
        }
    }
    return false;
}

// Gradients and activations have both signs, or at least do not end exactly at 0.
static bool has_mask_input(const CallResult *result, FloatFormat dtype) {
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *input = &result->inputs[i];
        const ValueRange *range = &input->detail.range;
        if (range->call == result->call && !input->operand.integer.bits && range->max == 0 &&
            range->min < -format_limit(dtype)) {
            return true;
        }
    }
    return false;
}

static bool may_have_overflowed(const CallResult *result, const OutputResult *output) {
    if (result->method == METHOD_PROBE) {
        return output->making.overflowed && (output->making.own & HAS_NEG_INF);
    }
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *input = &result->inputs[i];
        if (input->operand.is_read && (input->values & HAS_INF)) {
            return false;
        }
    }
    return true;
}

// Without a probe, an argument speaks for a mask whatever else the kernel read.
void mark_narrowed_masks(const CallResult *result, OutputResult *outputs, bool *has_narrowed) {
    for (OutputResult *output = outputs; output < outputs + result->output_count; output++) {
        FloatFormat dtype = output->operand.dtype;
        if (!output->neg_inf) {
            continue;
        }
        bool has_argument = result->method != METHOD_SCAN && has_mask_argument(result, dtype);
        bool is_narrowed = !output->pos_inf && may_have_overflowed(result, output) &&
                           (*has_narrowed || has_mask_input(result, dtype));
        *has_narrowed |= is_narrowed;
        if (is_narrowed || (has_argument && (result->method == METHOD_INFERRED ||
                                             may_have_overflowed(result, output)))) {
            output->making.chosen |= HAS_NEG_INF;
        }
    }
}
