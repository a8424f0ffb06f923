// Decides whether a run may pass, alone or against a baseline. docs/reference/gate.md has the
// rules.
//
// Each rule adds remarks (remarks.h), and the gravest remark decides the verdict. gate.c has the
// rules that need no baseline. With a baseline, pairing.c first matches the operators of the two
// reports, and then changes.c and headroom.c compare their errors, coverage and headroom.
#ifndef FIRSTNAN_REPORTS_GATE_GATE_H
#define FIRSTNAN_REPORTS_GATE_GATE_H

#include "reports/model/report.h"

typedef struct {
    const Report *baseline; // or NULL
    bool has_min_coverage;  // else it is the baseline's coverage, or 100
    double min_coverage;
    double headroom_tolerance; // in bits
} GateRules;

// Returns lines for a terminal, to be freed, or NULL when memory runs out. With a baseline, the
// verdict `bad` means worse than the baseline.
char *gate_judge(const Report *report, const GateRules *rules, Verdict *verdict);

#endif
