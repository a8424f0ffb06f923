// What stands out in a finding's evidence. The rules know formats and ranges, and no kernel's name.
#ifndef FIRSTNAN_REPORTS_CLUES_H
#define FIRSTNAN_REPORTS_CLUES_H

#include "reports/report.h"

// The magnitude of a finding's output in the calls before it.
typedef struct {
    const Output *output; // NULL when no earlier call was recorded
    size_t first, last;   // points of its history
    bool grew;
} Trend;

// Each pointer is NULL where there is no such clue.
typedef struct {
    const Input *index;      // an integer input whose largest value...
    const NamedValue *bound; // ...equals this integer argument
    const NamedValue *tiny;  // a float argument that is 0, or rounds to 0 in the output's format
    const Input *mask;       // it held NaN or Inf, and yet the op is the origin
    const Input *negative;   // of those below zero, the one that is the least so for its size
    const Input *zeros;      // it holds zeros; one that is never negative is preferred
    const Input *saturated;  // its largest value is exactly 1
    const Input *exponent;   // exp() of its largest value overflows its own format, or f32
    const Input *largest;    // the float input of the greatest magnitude
    bool rules_out_overflow; // the output's format was not outgrown, nor nearly so
    bool lacks_ranges;       // of the failing call, for some input
    Trend trend;
} Clues;

Clues finding_clues(const Report *report, const Finding *finding);

// The operator's output that a finding is about, or NULL.
const Output *finding_output(const Report *report, const Finding *finding);

// Whether its range is known, and has a finite value in it.
bool input_has_range(const Input *input);
double input_magnitude(const Input *input);

// The format that exp() of its largest value overflows: f32 if it does, else the input's own.
FloatFormat exponent_format(const Input *input);

#endif
