// Matches entries against origins, never against what a value went on to reach. So an op further
// down that makes values of its own keeps its finding.
#include "reports/gate/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>

static bool field_matches(const Suppression *suppression, SuppressionField field,
                          const char *text) {
    const char *pattern = suppression->patterns[field];
    return !pattern || fnmatch(pattern, text ? text : "", 0) == 0;
}

static bool origin_matches(const Suppression *suppression, const Operator *op,
                           const Finding *finding) {
    const char *cause = finding->is_undiagnosed ? NULL : cause_name(finding->cause);
    return field_matches(suppression, FIELD_VALUE, bad_value_name(finding->value)) &&
           field_matches(suppression, FIELD_OP, op->name) &&
           field_matches(suppression, FIELD_CAUSE, cause) &&
           field_matches(suppression, FIELD_OUTPUT, finding->output.name);
}

static bool use_matches(const Suppression *suppression, const Operator *op,
                        const Identity *identity) {
    Ordinal ordinal = suppression->patterns[FIELD_CALLER] ? identity->by_caller : identity->by_name;
    const char *nth = suppression->patterns[FIELD_NTH];
    return field_matches(suppression, FIELD_CALLER, operator_caller(op)) &&
           (!nth || strtoull(nth, NULL, 10) == ordinal.nth);
}

static bool apply_one(const Suppression *suppression, const Identity *identities, Report *report) {
    bool is_used = false;
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        const Operator *op = &report->operators.items[finding->operator_index];
        const char *fate = finding->is_undiagnosed ? NULL : fate_name(finding->fate);
        if (origin_matches(suppression, op, finding) &&
            field_matches(suppression, FIELD_FATE, fate) &&
            use_matches(suppression, op, &identities[finding->operator_index])) {
            is_used = true;
            if (!finding->suppressed && !string_copy(&finding->suppressed, suppression->reason)) {
                return false;
            }
        }
    }
    return is_used || strings_add(&report->unused_suppressions, suppression->entry);
}

bool suppressions_apply(const Suppressions *suppressions, Report *report) {
    if (suppressions->count == 0) {
        return true;
    }
    Identity *identities = identities_make(report);
    bool applied = identities != NULL;
    for (size_t i = 0; applied && i < suppressions->count; i++) {
        applied = apply_one(&suppressions->items[i], identities, report);
    }
    free(identities);
    return applied;
}

void suppressions_lift(Report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        free(report->findings.items[i].suppressed);
        report->findings.items[i].suppressed = NULL;
    }
    strings_free(&report->unused_suppressions);
}

bool suppressions_may_match(const Suppressions *suppressions, const Report *report,
                            const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    for (size_t i = 0; i < suppressions->count; i++) {
        if (origin_matches(&suppressions->items[i], op, finding)) {
            return true;
        }
    }
    return false;
}
