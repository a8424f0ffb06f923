// Matches entries against origins, never against what a value went on to reach. So an op further
// down that makes values of its own keeps its finding.
#include "reports/gate/suppressions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "reports/text.h"

static const char hiding_prefix[] = "a suppressed value passed through";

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

// A scan cannot tell whether a kernel that passes a value on adds some of its own.
static bool may_hide_origin(const Report *report, const PathStep *reader) {
    return reader->effect == EFFECT_PASSED_ON &&
           report->operators.items[reader->operator_index].method == METHOD_INFERRED;
}

// NULL when memory runs out.
static char *describe_hiding(const Report *report, const PathStep *reader) {
    const char *name = report->operators.items[reader->operator_index].name;
    return text_format(
        "%s %s, and a scan cannot tell whether that made more; an entry for it accepts that",
        hiding_prefix, name ? name : "an unnamed op");
}

static bool note_hiding(Report *report, const Finding *finding) {
    bool kept = true;
    for (size_t i = 0; kept && i < finding->path.count; i++) {
        if (may_hide_origin(report, &finding->path.items[i])) {
            char *problem = describe_hiding(report, &finding->path.items[i]);
            kept = problem && report_add_problem(report, problem);
            free(problem);
        }
    }
    return kept;
}

// True if the entry names such a kernel.
static bool accept_hiding(const Suppression *suppression, const Identity *identities,
                          Report *report) {
    bool is_used = false;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        for (size_t j = 0; finding->suppressed && j < finding->path.count; j++) {
            const PathStep *reader = &finding->path.items[j];
            const Operator *op = &report->operators.items[reader->operator_index];
            if (may_hide_origin(report, reader) &&
                field_matches(suppression, FIELD_VALUE, bad_value_name(reader->value)) &&
                field_matches(suppression, FIELD_OP, op->name) &&
                use_matches(suppression, op, &identities[reader->operator_index])) {
                char *problem = describe_hiding(report, reader);
                if (problem) {
                    strings_remove_starting(&report->problems, problem);
                }
                free(problem);
                is_used = true;
            }
        }
    }
    return is_used;
}

static bool is_harmless(const Finding *finding) {
    return finding->fate == FATE_CONTAINED || finding->fate == FATE_RECOVERED;
}

// NULL unless every error that may have sent the value is suppressed.
static const char *reason_of_senders(const Report *report, const Finding *received) {
    const char *reason = NULL;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *origin = &report->findings.items[i];
        if (finding_may_have_sent(origin, received)) {
            if (!origin->suppressed && !is_harmless(origin)) {
                return NULL;
            }
            reason = reason ? reason : origin->suppressed;
        }
    }
    return reason;
}

static bool apply_to_receivers(Report *report) {
    bool kept = true;
    for (size_t i = 0; kept && i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        if (finding->cause == CAUSE_RECEIVED && !finding->suppressed) {
            kept = string_copy(&finding->suppressed, reason_of_senders(report, finding));
        }
    }
    return kept;
}

static bool apply_one(const Suppression *suppression, const Identity *identities, Report *report,
                      bool *is_used) {
    for (size_t i = 0; i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        const Operator *op = &report->operators.items[finding->operator_index];
        const char *fate = finding->is_undiagnosed ? NULL : fate_name(finding->fate);
        if (origin_matches(suppression, op, finding) &&
            field_matches(suppression, FIELD_FATE, fate) &&
            use_matches(suppression, op, &identities[finding->operator_index])) {
            *is_used = true;
            if (!finding->suppressed && !(string_copy(&finding->suppressed, suppression->reason) &&
                                          (is_harmless(finding) || note_hiding(report, finding)))) {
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
    applied = applied && apply_to_receivers(report);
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
    strings_remove_starting(&report->problems, hiding_prefix);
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
