// The whole report as text: all the facts of the first bad finding, and then every other finding.
#include "reports/render/render.h"

#include "reports/render/coverage_outline.h"
#include "reports/render/finding_outline.h"
#include "reports/render/layout.h"
#include "reports/render/run_outline.h"

static void outline_command(Outline *outline) {
    if (outline->report->process.command.count > 0) {
        Text text = {0};
        text_add(&text, "command: ");
        phrase_command(&text, outline->report);
        outline_take(outline, heading(PRIORITY_LOW, STYLE_PLAIN), &text);
    }
}

char *render_text(const Report *report, const RenderOptions *options) {
    Outline outline = {.report = report, .options = options};
    const Finding *first_bad = report_first_bad(report);
    outline_verdict(&outline);
    if (first_bad) {
        outline_finding_facts(&outline, first_bad);
    }
    for (size_t i = 0; i < report->findings.count; i++) {
        if (&report->findings.items[i] != first_bad) {
            outline_finding(&outline, &report->findings.items[i]);
        }
    }
    outline_warnings(&outline);
    outline_headroom(&outline);
    outline_failed_calls(&outline);
    outline_unused_suppressions(&outline);
    outline_command(&outline);
    outline_ending(&outline);
    outline_coverage(&outline);
    Layout layout = {
        .columns = options->columns, .colour = options->colour, .spaces_headings = true};
    Text text = {0};
    layout_outline(&text, &layout, &outline);
    outline_free(&outline);
    return text_finish(&text);
}
