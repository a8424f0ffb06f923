#include "reports/diagnosis/narrowed_masks.h"

#include <math.h>

#include "reports/model/float_format.h"

static bool has_mask_argument(const CallResult *result, FloatFormat dtype) {
    for (size_t i = 0; i < result->argument_count; i++) {
        const OpArgument *argument = &result->arguments[i];
        if (!argument->text && !argument->is_integer && argument->number < -format_limit(dtype)) {
            return true;
        }
    }
    return false;
}

// People choose a power of ten or the lowest float for a mask. Data is hardly ever either, and a
// loss scale is a power of two.
static bool is_mask_value(double value, FloatFormat dtype) {
    double digits = log10(-value);
    return value == -format_limit(dtype) || value < -1e38 ||
           (value < -format_limit(dtype) && fabs(digits - round(digits)) < 1e-7);
}

// Whether the output's number of -Inf is a multiple of the mask's. A NaN in the output makes that
// count meaningless, and a mask that the format can hold overflows only where the sum is lower.
static bool fits(const OutputResult *output, NarrowedMask mask) {
    return mask.masked > 0 && (output->nan || mask.is_in_range ||
                               (output->neg_inf + output->older_neg_inf) % mask.masked == 0);
}

// Remembers the mask if the call measured one.
static bool reads_mask(const CallResult *result, const OutputResult *output, NarrowedMask *latest) {
    FloatFormat dtype = output->operand.dtype;
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *input = &result->inputs[i];
        const ValueRange *range = &input->detail.range;
        NarrowedMask mask = {input->operand.extent.begin, range->count - range->zeros,
                             range->min >= -format_limit(dtype)};
        if (range->call != result->call) {
            if (mask.address == latest->address && fits(output, *latest)) {
                return true;
            }
        } else if (!input->operand.integer.bits && range->max <= 0 &&
                   (range->max == 0 || mask.is_in_range) && is_mask_value(range->min, dtype) &&
                   fits(output, mask)) {
            *latest = mask;
            return true;
        }
    }
    return false;
}

static bool may_have_overflowed(const CallResult *result, const OutputResult *output) {
    if (method_sees_stores(result->method)) {
        return output->derivation.overflowed && (output->derivation.own & HAS_NEG_INF);
    }
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *input = &result->inputs[i];
        if (input->operand.is_read && (input->values & HAS_INF)) {
            return false;
        }
    }
    return true;
}

void remember_lowest_mask(const CallResult *result, NarrowedMask *latest) {
    for (size_t i = 0; i < result->output_count; i++) {
        NarrowedMask mask = {0};
        if (reads_mask(result, &result->outputs[i], &mask) && mask.is_in_range) {
            *latest = mask;
        }
    }
}

// For an inferred kernel, an argument that looks like a mask is enough, whatever else it read.
void mark_narrowed_masks(const CallResult *result, OutputResult *outputs, NarrowedMask *latest) {
    for (OutputResult *output = outputs; output < outputs + result->output_count; output++) {
        if (!output->neg_inf) {
            continue;
        }
        bool is_argument = method_sees_only_changes(result->method) &&
                           has_mask_argument(result, output->operand.dtype);
        if (is_argument || (!output->pos_inf && may_have_overflowed(result, output) &&
                            reads_mask(result, output, latest))) {
            output->derivation.chosen |= HAS_NEG_INF;
        }
    }
}
