#include "reports/diagnosis/pattern.h"

static bool is_an_argument(const CallResult *result, uint64_t length) {
    for (size_t i = 0; i < result->argument_count; i++) {
        if (result->arguments[i].is_integer && result->arguments[i].number == (double)length) {
            return true;
        }
    }
    return false;
}

// A kernel's row is an aligned stretch whose length is among its arguments, or else divides the
// output without ending it.
static Pattern pattern_of_stretch(const BadOutput *output, uint64_t length, uint64_t row_length,
                                  const CallResult *result) {
    bool is_tail = output->last_index + 1 == output->elements;
    bool divides = output->elements > 0 && output->elements % length == 0 && !is_tail;
    bool has_row_length =
        row_length ? length == row_length : is_an_argument(result, length) || divides;
    if (has_row_length && output->first_index % length == 0) {
        return PATTERN_ROW;
    }
    return is_tail ? PATTERN_TAIL : PATTERN_RUN;
}

void pattern_find(BadOutput *output, uint64_t row_length, const CallResult *result) {
    uint64_t count = output->nan + output->pos_inf + output->neg_inf;
    uint64_t span = output->last_index - output->first_index + 1;
    if (output->first_index == UNKNOWN_INDEX || output->last_index == UNKNOWN_INDEX ||
        output->last_index < output->first_index) {
        output->pattern = count == 1 ? PATTERN_ONE : PATTERN_UNKNOWN;
    } else if (span == 1) {
        output->pattern = PATTERN_ONE;
    } else if (count < span) {
        output->pattern = PATTERN_SCATTERED;
    } else if (span == output->elements) {
        output->pattern = PATTERN_ALL;
    } else {
        output->pattern = pattern_of_stretch(output, span, row_length, result);
    }
    if (output->pattern == PATTERN_ROW) {
        output->row_length = span;
        output->row = output->first_index / span;
    }
}
