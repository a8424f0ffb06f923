// Matches entries against origins, never against what a value went on to reach. So an op further
// down that makes values of its own keeps its finding.
#include "reports/suppress/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "reports/suppress/downstream.h"

// A name that was pasted may hold brackets of its own.
static bool pattern_matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, 0) == 0 || strcmp(pattern, text) == 0;
}

bool suppression_field_matches(const Suppression *suppression, SuppressionField field,
                               const char *text) {
    const char *pattern = suppression->patterns[field], *bare = suppression->bare_names[field];
    text = text ? text : "";
    return !pattern || pattern_matches(pattern, text) || (bare && pattern_matches(bare, text));
}

// Compares only the fields that are known while the program runs.
static SuppressionField origin_mismatch(const Suppression *suppression, const Operator *op,
                                        const Finding *finding) {
    if (!suppression_field_matches(suppression, FIELD_OP, op->name)) {
        return FIELD_OP;
    }
    if (!suppression_field_matches(suppression, FIELD_VALUE, bad_value_name(finding->value))) {
        return FIELD_VALUE;
    }
    bool overflowed = finding->cause == CAUSE_COMPUTED && finding->is_overflow;
    if (!suppression_field_matches(suppression, FIELD_CAUSE, cause_name(finding->cause)) &&
        !(overflowed && suppression_field_matches(suppression, FIELD_CAUSE, OVERFLOW_CAUSE))) {
        return FIELD_CAUSE;
    }
    return suppression_field_matches(suppression, FIELD_OUTPUT, finding->output.name)
               ? FIELD_COUNT
               : FIELD_OUTPUT;
}

static SuppressionField use_mismatch(const Suppression *suppression, const Operator *op,
                                     const Identity *identity) {
    if (!suppression_field_matches(suppression, FIELD_CALLER, operator_caller(op))) {
        return FIELD_CALLER;
    }
    Ordinal ordinal = suppression->patterns[FIELD_CALLER] ? identity->by_caller : identity->by_name;
    const char *nth = suppression->patterns[FIELD_NTH];
    return !nth || strtoull(nth, NULL, 10) == ordinal.nth ? FIELD_COUNT : FIELD_NTH;
}

SuppressionField suppression_mismatch(const Suppression *suppression, const Report *report,
                                      const Identity *identities, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    SuppressionField field = origin_mismatch(suppression, op, finding);
    if (field != FIELD_COUNT) {
        return field;
    }
    return suppression_field_matches(suppression, FIELD_FATE, fate_name(finding->fate))
               ? use_mismatch(suppression, op, &identities[finding->operator_index])
               : FIELD_FATE;
}

// Returns true if the entry names a kernel that may hide values behind a suppressed one. Such a
// kernel has no finding, and so no cause, fate or output to match.
static bool accept_hiding(const Suppression *suppression, const Identity *identities,
                          const Hiding *hidings, Report *report) {
    char *const *patterns = suppression->patterns;
    bool is_used = false;
    for (size_t i = 0; !patterns[FIELD_CAUSE] && !patterns[FIELD_FATE] && !patterns[FIELD_OUTPUT] &&
                       i < report->operators.count;
         i++) {
        const Operator *op = &report->operators.items[i];
        if (hidings[i].may_hide && suppression_field_matches(suppression, FIELD_OP, op->name) &&
            use_mismatch(suppression, op, &identities[i]) == FIELD_COUNT &&
            suppression_field_matches(suppression, FIELD_VALUE, bad_value_name(hidings[i].value))) {
            downstream_accept(report, op);
            is_used = true;
        }
    }
    return is_used;
}

// `are_new` marks the findings that were not suppressed before.
static bool apply_one(const Suppression *suppression, const Identity *identities, Report *report,
                      bool *is_used, bool *are_new) {
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        if (suppression_mismatch(suppression, report, identities, finding) == FIELD_COUNT) {
            *is_used = true;
            are_new[i] |= !finding->suppressed;
            if (!finding->suppressed && !string_copy(&finding->suppressed, suppression->reason)) {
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
    bool *are_new = calloc(report->findings.count + 1, sizeof *are_new);
    bool applied = identities && are_used && are_new;
    for (size_t i = 0; applied && i < suppressions->count; i++) {
        applied = apply_one(&suppressions->items[i], identities, report, &are_used[i], are_new);
    }
    applied =
        applied && downstream_note_hiding(report, are_new) && downstream_suppress_receivers(report);
    Hiding *hidings = applied ? downstream_find_hiding(report, NULL) : NULL;
    applied = hidings != NULL;
    for (size_t i = 0; applied && i < suppressions->count; i++) {
        applied = accept_hiding(&suppressions->items[i], identities, hidings, report) ||
                  are_used[i] ||
                  strings_add(&report->unused_suppressions, suppressions->items[i].entry);
    }
    free(hidings);
    free(are_new);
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
        if (origin_mismatch(&suppressions->items[i], op, finding) == FIELD_COUNT) {
            return true;
        }
    }
    return false;
}
