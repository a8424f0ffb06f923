// JUnit XML, as CI systems read it. Each finding is a case, and so is the coverage; the cases fail
// exactly when the verdict is not `clean`.
#include "reports/render/render.h"

#include <stdlib.h>

#include "reports/model/identity.h"
#include "reports/render/coverage_outline.h"
#include "reports/render/finding_outline.h"
#include "reports/render/layout.h"
#include "reports/render/outline.h"
#include "reports/render/places.h"
#include "reports/render/run_outline.h"

// Adds a test case whose text is the outline. The first line is also the case's name, and the
// second its message. `outcome` is the element for a case that did not pass.
static void add_case(Text *xml, Outline *outline, const char *group, const char *outcome) {
    if (outline->failed) {
        xml->failed = true;
        outline_clear(outline);
        return;
    }
    Line *name = outline->lines.items;
    text_printf(xml, "    <testcase classname=\"firstnan.%s\" name=\"", group);
    markup_add_text(xml, name->text);
    text_printf(xml, "\">\n      <%s", outcome ? outcome : "system-out");
    if (outcome) {
        text_add(xml, " message=\"");
        markup_add_text(xml, name[1].text);
        text_add(xml, "\"");
    }
    text_add(xml, ">");
    Text body = {0};
    layout_outline(&body, &(Layout){0}, outline);
    char *lines = text_finish(&body);
    xml->failed |= !lines;
    markup_add_text(xml, lines ? lines : "");
    free(lines);
    text_printf(xml, "</%s>\n    </testcase>\n", outcome ? outcome : "system-out");
}

// The name leaves out the call, the step and the line, so that a CI system can follow it from run
// to run.
static void add_finding(Text *xml, Outline *outline, const Identity *identities,
                        const Finding *finding) {
    const Report *report = outline->report;
    const Operator *op = &report->operators.items[finding->operator_index];
    Text name = {0};
    text_printf(&name, "%s%s: %s, %s", shorten(op->name).text, rank_words(op->rank).text,
                value_word(finding->value), diagnosis_words(finding).text);
    if (operator_caller(op)) {
        text_printf(&name, ", in %s", shorten(operator_caller(op)).text);
    }
    if (identities && identities[finding->operator_index].by_caller.count > 1) {
        text_printf(&name, ", use %zu", identities[finding->operator_index].by_caller.nth);
    }
    outline_take(outline, heading(PRIORITY_HIGH, STYLE_PLAIN), &name);
    outline_finding(outline, finding);
    add_case(xml, outline, "findings",
             finding_is_error(report, finding) ? "failure"
             : finding->suppressed             ? "skipped"
                                               : NULL);
}

static void add_coverage(Text *xml, Outline *outline, bool is_incomplete) {
    outline_add(outline, heading(PRIORITY_HIGH, STYLE_PLAIN), "coverage");
    if (is_incomplete) {
        outline_incomplete(outline);
    }
    outline_coverage(outline);
    outline_warnings(outline);
    outline_failed_calls(outline);
    outline_unused_suppressions(outline);
    outline_ending(outline);
    add_case(xml, outline, "run", is_incomplete ? "error" : NULL);
}

char *render_junit(const Report *report, const RenderOptions *options) {
    Outline outline = {.report = report, .options = options};
    FindingCounts counts = count_findings(report);
    bool is_incomplete = report_verdict(report) == VERDICT_INCOMPLETE;
    Text xml = {0};
    text_printf(&xml,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                "  <testsuite name=\"firstnan\" tests=\"%zu\" failures=\"%zu\" errors=\"%d\" "
                "skipped=\"%zu\" time=\"0\">\n",
                report->findings.count + 1, counts.errors, is_incomplete, counts.suppressed);
    Identity *identities = report->findings.count > 0 ? identities_make(report) : NULL;
    xml.failed |= report->findings.count > 0 && !identities;
    const Finding *first_bad = report_first_bad(report);
    if (first_bad) {
        add_finding(&xml, &outline, identities, first_bad);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        if (&report->findings.items[i] != first_bad) {
            add_finding(&xml, &outline, identities, &report->findings.items[i]);
        }
    }
    add_coverage(&xml, &outline, is_incomplete);
    text_add(&xml, "  </testsuite>\n</testsuites>\n");
    free(identities);
    outline_free(&outline);
    return text_finish(&xml);
}
