#include "reports/explain/clues.h"

#include <math.h>
#include <string.h>

#include "reports/model/float_format.h"

// Growth by this factor is notable, and a magnitude within this factor of its limit is near it.
static const double notable_factor = 4;

bool input_has_range(const Input *input) {
    return input->range.call > 0 && input->range.min <= input->range.max;
}

double input_magnitude(const Input *input) {
    return fmax(fabs(input->range.min), fabs(input->range.max));
}

double writer_magnitude(const Report *report, const Input *input) {
    OpCall writer = input->writer.op;
    const Operator *op = writer.call > 0 ? &report->operators.items[writer.operator_index] : NULL;
    if (!op || op->outputs.count != 1 || op->outputs.items[0].dtype != input->dtype ||
        input->integer.bits > 0) {
        return -1;
    }
    const History *history = &op->outputs.items[0].history;
    uint64_t point = history->calls_per_point ? (writer.call - 1) / history->calls_per_point : 0;
    return point < history->count ? history->figures[point].absmax : -1;
}

const Output *finding_output(const Report *report, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    for (size_t i = 0; i < op->outputs.count && finding->output.name; i++) {
        const Output *output = &op->outputs.items[i];
        if (output->name && strcmp(output->name, finding->output.name) == 0 &&
            output->dtype == finding->dtype) {
            return output;
        }
    }
    // A finding may name the parameter behind an output that is known only as "memory".
    bool is_only = op->outputs.count == 1 && op->outputs.items[0].dtype == finding->dtype;
    return is_only ? op->outputs.items : NULL;
}

// A point that reaches the finding's call also holds what came after it, and is left out.
static Trend trend_before(const Output *output, uint64_t call) {
    Trend trend = {0};
    if (!output || output->history.calls_per_point == 0 || call == 0) {
        return trend;
    }
    const History *history = &output->history;
    uint64_t whole_points = (call - 1) / history->calls_per_point;
    for (size_t i = 0; i < history->count && i < whole_points; i++) {
        if (history->figures[i].absmax > 0) {
            trend.first = trend.output ? trend.first : i;
            trend.last = i;
            trend.output = output;
        }
    }
    trend.grew = trend.output && history->figures[trend.last].absmax >=
                                     notable_factor * history->figures[trend.first].absmax;
    return trend;
}

static void find_index_at_bound(Clues *clues, const Finding *finding, const Input *input) {
    for (size_t i = 0; i < finding->arguments.count && !clues->index; i++) {
        const NamedValue *argument = &finding->arguments.items[i];
        // A bound of 0 or 1 is more likely a flag.
        if (argument->is_integer && argument->number > 1 && argument->number == input->range.max) {
            clues->index = input;
            clues->bound = argument;
        }
    }
}

static double share_below_zero(const Input *input) {
    return -input->range.min / input_magnitude(input);
}

static void weigh_float_input(Clues *clues, const Input *input) {
    if (!clues->largest || input_magnitude(input) > input_magnitude(clues->largest)) {
        clues->largest = input;
    }
    if (input->range.min < 0 &&
        (!clues->negative || share_below_zero(input) < share_below_zero(clues->negative))) {
        clues->negative = input;
    }
    if (input->range.zeros > 0 &&
        (!clues->zeros || (clues->zeros->range.min < 0 && input->range.min >= 0))) {
        clues->zeros = input;
    }
    if (!clues->saturated && input->range.max == 1 && input->range.min > 0) {
        clues->saturated = input;
    }
}

static Exponent exponent_of(const Report *report, const Finding *finding, const Input *input) {
    double written = input->range.call == finding->call ? -1 : writer_magnitude(report, input);
    double own = input_has_range(input) && input->integer.bits == 0 ? input->range.max : 0;
    Exponent exponent = {input, written >= 0 ? written : own, written >= 0, input->dtype};
    bool is_smaller_than_f32 = format_scalar_bytes(input->dtype) < format_scalar_bytes(FORMAT_F32);
    if (is_smaller_than_f32 && exponent.value > log(format_limit(FORMAT_F32))) {
        exponent.format = FORMAT_F32;
    }
    return exponent.value > log(format_limit(exponent.format)) ? exponent : (Exponent){0};
}

// A library call's arguments are no clue, since a zero such as beta is usual there.
static const NamedValue *find_tiny_argument(const Operator *op, const Finding *finding) {
    double rounds_to_zero = format_decode(finding->dtype, 1) / 2;
    for (size_t i = 0; i < finding->arguments.count && !method_checks_library_calls(op->method);
         i++) {
        const NamedValue *argument = &finding->arguments.items[i];
        if (!argument->text && !argument->is_integer && fabs(argument->number) <= rounds_to_zero) {
            return argument;
        }
    }
    return NULL;
}

static bool is_near_limit(double magnitude, FloatFormat format) {
    return magnitude >= format_limit(format) / notable_factor;
}

// Only a probe sees how an Inf came about. A library's NaN may be the sum of two overflows, and so
// may any NaN next to values that are near their limit.
static bool rules_out_overflow(const Operator *op, const Finding *finding, const Clues *clues) {
    const Trend *trend = &clues->trend;
    if (finding->is_overflow || method_checks_library_calls(op->method) ||
        !format_has_inf(finding->dtype)) {
        return false;
    }
    if (finding->output.pos_inf + finding->output.neg_inf > 0 || finding->value != VALUE_NAN) {
        return method_sees_stores(op->method);
    }
    return !(clues->largest && is_near_limit(input_magnitude(clues->largest), finding->dtype)) &&
           !(trend->output &&
             is_near_limit(trend->output->history.figures[trend->last].absmax, finding->dtype));
}

Clues finding_clues(const Report *report, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    Clues clues = {.tiny = find_tiny_argument(op, finding),
                   .trend = trend_before(finding_output(report, finding), finding->call)};
    for (size_t i = 0; i < finding->inputs.count; i++) {
        const Input *input = &finding->inputs.items[i];
        clues.lacks_ranges |= input->range.call != finding->call;
        if (!clues.exponent.input && !method_checks_library_calls(op->method)) {
            clues.exponent = exponent_of(report, finding, input);
        }
        if (!clues.mask && input->state == INPUT_BAD && input->only_neg_inf) {
            clues.mask = input;
        }
        if (input_has_range(input) && input->integer.bits > 0) {
            find_index_at_bound(&clues, finding, input);
        } else if (input_has_range(input)) {
            weigh_float_input(&clues, input);
        }
    }
    // A root or a logarithm of a negative number is NaN, never Inf.
    clues.negative = finding->value == VALUE_NAN ? clues.negative : NULL;
    // Large values are common, and zeros that are never negative are the better lead.
    if (clues.zeros && clues.zeros->range.min >= 0) {
        clues.exponent = (Exponent){0};
    }
    clues.rules_out_overflow = rules_out_overflow(op, finding, &clues);
    return clues;
}
