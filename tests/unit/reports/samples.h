// Reports for tests: small ones to reason about, and seeded random ones with hostile names.
#ifndef FIRSTNAN_TESTS_UNIT_REPORTS_SAMPLES_H
#define FIRSTNAN_TESTS_UNIT_REPORTS_SAMPLES_H

#include "reports/model/report.h"

Operator *add_operator(Report *report, const char *name, uint64_t calls, uint64_t checked_calls);
// Adds an operator with 10 checked calls from that line of net.cu, and gives its index.
size_t add_use(Report *report, const char *name, const char *caller, unsigned line);
Finding *add_finding(Report *report, size_t operator_index, double time);
void add_device(Report *report, const char *name, int driver_version);

// Process 41, "./train", finished with 10 checked calls of `forward` on "Test GPU".
Report clean_report(void);

// That, and `softmax`, whose call 7 wrote NaN that reached `forward`.
Report bad_report(void);

void seed_random(unsigned seed);
uint64_t random_bits(void);
size_t random_below(size_t limit);

// Every list of the model has up to `size` items.
Report random_report(size_t size);

#endif
