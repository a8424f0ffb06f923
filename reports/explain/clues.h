// What stands out in a finding's evidence. The rules know formats and ranges, and no kernel's name.
#ifndef FIRSTNAN_REPORTS_EXPLAIN_CLUES_H
#define FIRSTNAN_REPORTS_EXPLAIN_CLUES_H

#include "reports/model/report.h"

// The magnitude of a finding's output in the calls before it.
typedef struct {
    const Output *output; // NULL when no earlier call was recorded
    size_t first, last;   // points of its history
    bool grew;
} Trend;

// An input so large that exp() of it overflows.
typedef struct {
    const Input *input; // NULL when there is none
    double value;
    bool is_from_writer; // the value is its last writer's magnitude, for want of its own range
    FloatFormat format;  // f32 if even that overflows, and else the input's own
} Exponent;

// Each pointer is NULL where there is no such clue.
typedef struct {
    const Input *index;      // an integer input whose largest value...
    const NamedValue *bound; // ...equals this integer argument
    const NamedValue *tiny;  // a float argument that is 0, or rounds to 0 in the output's format
    const Input *mask;       // it held NaN or Inf, and yet the op is the origin
    const Input *negative;   // the input whose minimum is least negative for its size
    const Input *zeros;      // it holds zeros; one that is never negative is preferred
    const Input *saturated;  // its largest value is exactly 1
    const Input *largest;    // the float input of the greatest magnitude
    bool rules_out_overflow; // the output's format was not outgrown, nor nearly so
    bool lacks_ranges;       // some input has no range from the failing call
    Exponent exponent;
    Trend trend;
} Clues;

Clues finding_clues(const Report *report, const Finding *finding);

// The operator's output that a finding is about, or NULL.
const Output *finding_output(const Report *report, const Finding *finding);

// Whether its range is known, and has a finite value in it.
bool input_has_range(const Input *input);
double input_magnitude(const Input *input);

// The largest magnitude that an input's last writer stored in that call and those that share its
// point of history. Negative if that is unknown, or the writer has several outputs.
double writer_magnitude(const Report *report, const Input *input);

#endif
