// Decides whether a run may pass, by itself or against a baseline. docs/ci.md gives the rules.
#ifndef FIRSTNAN_REPORTS_GATE_GATE_H
#define FIRSTNAN_REPORTS_GATE_GATE_H

#include "reports/model/report.h"

typedef struct {
    const Report *baseline; // or NULL
    bool has_min_coverage;  // else it is the baseline's coverage, or 100
    double min_coverage;
    double headroom_tolerance; // in bits
} GateRules;

// Lines for a terminal, to be freed, or NULL when memory runs out. With a baseline, `bad` means
// worse than it.
char *gate_judge(const Report *report, const GateRules *rules, Verdict *verdict);

#endif
