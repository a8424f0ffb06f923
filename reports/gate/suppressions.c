// Matches entries against origins, never against what a value went on to reach. So an op further
// down that makes values of its own keeps its finding.
#include "reports/gate/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "reports/gate/downstream.h"

static bool field_matches(const Suppression *suppression, SuppressionField field,
                          const char *text) {
    const char *pattern = suppression->patterns[field];
    return !pattern || fnmatch(pattern, text ? text : "", 0) == 0;
}

static bool origin_matches(const Suppression *suppression, const Operator *op,
                           const Finding *finding) {
    return field_matches(suppression, FIELD_VALUE, bad_value_name(finding->value)) &&
           field_matches(suppression, FIELD_OP, op->name) &&
           field_matches(suppression, FIELD_CAUSE, cause_name(finding->cause)) &&
           field_matches(suppression, FIELD_OUTPUT, finding->output.name);
}

static bool use_matches(const Suppression *suppression, const Operator *op,
                        const Identity *identity) {
    Ordinal ordinal = suppression->patterns[FIELD_CALLER] ? identity->by_caller : identity->by_name;
    const char *nth = suppression->patterns[FIELD_NTH];
    return field_matches(suppression, FIELD_CALLER, operator_caller(op)) &&
           (!nth || strtoull(nth, NULL, 10) == ordinal.nth);
}

// True if the entry names a kernel that may hide behind a suppressed value. It is no finding, and
// so has no cause, fate or output to match.
static bool accept_hiding(const Suppression *suppression, const Identity *identities,
                          Report *report) {
    char *const *patterns = suppression->patterns;
    bool is_used = false;
    for (size_t i = 0; !patterns[FIELD_CAUSE] && !patterns[FIELD_FATE] && !patterns[FIELD_OUTPUT] &&
                       i < report->operators.count;
         i++) {
        const Operator *op = &report->operators.items[i];
        BadValue value;
        if (field_matches(suppression, FIELD_OP, op->name) &&
            use_matches(suppression, op, &identities[i]) &&
            downstream_may_hide(report, i, &value) &&
            field_matches(suppression, FIELD_VALUE, bad_value_name(value))) {
            downstream_accept(report, op);
            is_used = true;
        }
    }
    return is_used;
}

static bool apply_one(const Suppression *suppression, const Identity *identities, Report *report,
                      bool *is_used) {
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        const Operator *op = &report->operators.items[finding->operator_index];
        if (origin_matches(suppression, op, finding) &&
            field_matches(suppression, FIELD_FATE, fate_name(finding->fate)) &&
            use_matches(suppression, op, &identities[finding->operator_index])) {
            *is_used = true;
            if (!finding->suppressed && !(string_copy(&finding->suppressed, suppression->reason) &&
                                          downstream_note_hiding(report, finding))) {
                return false;
            }
        }
    }
    return true;
}

bool suppressions_apply(const Suppressions *suppressions, Report *report) {
    if (suppressions->count == 0) {
        return true;
    }
    Identity *identities = identities_make(report);
    bool *are_used = calloc(suppressions->count, sizeof *are_used);
    bool applied = identities && are_used;
    for (size_t i = 0; applied && i < suppressions->count; i++) {
        applied = apply_one(&suppressions->items[i], identities, report, &are_used[i]);
    }
    applied = applied && downstream_suppress_receivers(report);
    for (size_t i = 0; applied && i < suppressions->count; i++) {
        applied = accept_hiding(&suppressions->items[i], identities, report) || are_used[i] ||
                  strings_add(&report->unused_suppressions, suppressions->items[i].entry);
    }
    free(are_used);
    free(identities);
    return applied;
}

void suppressions_lift(Report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        free(report->findings.items[i].suppressed);
        report->findings.items[i].suppressed = NULL;
    }
    strings_free(&report->unused_suppressions);
    downstream_accept(report, NULL);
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
