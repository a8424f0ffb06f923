#include "reports/suppress/unused.h"

#include <stdlib.h>
#include <string.h>

#include "reports/explain/phrases.h"
#include "reports/suppress/suppressions.h"

// Finds the longest op name that the pattern contains, or else the first that contains the pattern.
static const char *similar_name(const Report *report, const char *pattern) {
    const char *within = NULL, *around = NULL;
    for (size_t i = 0; i < report->operators.count; i++) {
        const char *name = report->operators.items[i].name;
        if (name && *name && strcasestr(pattern, name) &&
            (!within || strlen(name) > strlen(within))) {
            within = name;
        }
        if (name && !around && strcasestr(name, pattern)) {
            around = name;
        }
    }
    return within ? within : around;
}

static void explain_no_finding(Text *text, const Report *report, const Suppression *suppression) {
    for (size_t i = 0; i < report->operators.count; i++) {
        if (suppression_field_matches(suppression, FIELD_OP, report->operators.items[i].name)) {
            text_add(text, "its op ran, but was the origin of no NaN or Inf");
            return;
        }
    }
    const char *pattern = suppression->patterns[FIELD_OP],
               *bare = suppression->bare_names[FIELD_OP];
    text_printf(text, "no op is named '%s'", shorten(pattern).text);
    const char *similar = similar_name(report, bare ? bare : pattern);
    if (similar) {
        text_printf(text, ", but one is named '%s'", shorten(similar).text);
    }
}

static void explain_mismatch(Text *text, const Report *report, const Identity *identities,
                             const Suppression *suppression, const Finding *finding) {
    SuppressionField field = suppression_mismatch(suppression, report, identities, finding);
    const Identity *identity = &identities[finding->operator_index];
    Ordinal ordinal = suppression->patterns[FIELD_CALLER] ? identity->by_caller : identity->by_name;
    Words nth = words_of("%zu", ordinal.nth);
    const char *found[FIELD_COUNT] = {
        [FIELD_VALUE] = bad_value_name(finding->value),
        [FIELD_CAUSE] = cause_name(finding->cause),
        [FIELD_FATE] = fate_name(finding->fate),
        [FIELD_OUTPUT] = finding->output.name,
        [FIELD_CALLER] = operator_caller(&report->operators.items[finding->operator_index]),
        [FIELD_NTH] = nth.text};
    if (field == FIELD_COUNT) {
        text_add(text, "it did not match when this report was written, but does now");
    } else if (found[field]) {
        text_printf(text, "the nearest finding has %s%s%s", suppression_key(field),
                    field == FIELD_VALUE ? " " : "=", shorten(found[field]).text);
    } else {
        text_printf(text, "the nearest finding has no known %s", suppression_key(field));
    }
}

// Among the findings of the entry's op, finds the one that matches the most leading fields.
static const Finding *nearest_finding(const Report *report, const Identity *identities,
                                      const Suppression *suppression) {
    const Finding *nearest = NULL;
    SuppressionField latest = FIELD_VALUE;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        SuppressionField field = suppression_mismatch(suppression, report, identities, finding);
        if (field != FIELD_OP && (!nearest || field > latest)) {
            nearest = finding;
            latest = field;
        }
    }
    return nearest;
}

void explain_unused(Text *text, const Report *report, const char *entry) {
    Suppression suppression;
    ReadError error;
    Identity *identities = NULL;
    if (!suppression_parse(entry, &suppression, &error)) {
        text_add(text, error.message);
    } else if (!(identities = identities_make(report))) {
        text->failed = true;
    } else {
        const Finding *nearest = nearest_finding(report, identities, &suppression);
        if (nearest) {
            explain_mismatch(text, report, identities, &suppression, nearest);
        } else {
            explain_no_finding(text, report, &suppression);
        }
    }
    free(identities);
    suppression_free(&suppression);
}
