// The summary at the end of a run. It outlines the report in brief, and keeps the lines of highest
// priority that fit on one screen.
#include "reports/render/render.h"

#include <stdlib.h>

#include "reports/render/coverage_outline.h"
#include "reports/render/finding_outline.h"
#include "reports/render/layout.h"
#include "reports/render/run_outline.h"

enum {
    ROWS_PER_FACT = 5
};

// The first line that does not fit, with lines ordered by priority and then by position. The lines
// before it are kept, and the essential ones always are.
typedef struct {
    Priority priority;
    size_t index;
} Cut;

static Cut find_cut(const Outline *outline, const Layout *layout, size_t rows_left) {
    for (Priority priority = 0; priority < PRIORITY_COUNT; priority++) {
        for (size_t i = 0; i < outline->lines.count; i++) {
            const Line *line = &outline->lines.items[i];
            size_t rows = line->role.priority == priority ? layout_rows(layout, line) : 0;
            if (rows > rows_left && priority != PRIORITY_ESSENTIAL) {
                return (Cut){priority, i};
            }
            rows_left -= rows < rows_left ? rows : rows_left;
        }
    }
    return (Cut){PRIORITY_COUNT, 0};
}

static void apply_cut(Outline *outline, Cut cut) {
    size_t kept = 0;
    for (size_t i = 0; i < outline->lines.count; i++) {
        Line line = outline->lines.items[i];
        Priority priority = line.role.priority;
        if (priority < cut.priority || (priority == cut.priority && i < cut.index)) {
            outline->lines.items[kept++] = line;
        } else {
            free(line.text);
        }
    }
    outline->lines.count = kept;
}

static void outline_files(Outline *outline) {
    const RenderOptions *options = outline->options;
    Text text = {0};
    if (options->report_path) {
        text_printf(&text, "report: %s", outline_path(outline, options->report_path));
    }
    if (options->html_path) {
        text_printf(&text, "%s%s", options->report_path ? " and " : "report: ",
                    outline_path(outline, options->html_path));
    }
    outline_take(outline, heading(PRIORITY_ESSENTIAL, STYLE_PLAIN), &text);
}

static void outline_how_to_see_all(Outline *outline) {
    Text text = {0};
    text_add(&text, "for the rest: firstnan report ");
    phrase_shell_word(&text, outline_path(outline, outline->options->report_path));
    outline_take(outline, heading(PRIORITY_ESSENTIAL, STYLE_PLAIN), &text);
}

char *render_summary(const Report *report, const RenderOptions *options) {
    Outline outline = {.report = report, .options = options, .is_brief = true};
    Layout layout = {.heading_prefix = "firstnan: ",
                     .columns = options->columns,
                     .max_rows = ROWS_PER_FACT,
                     .colour = options->colour};
    const Finding *first_bad = report_first_bad(report);
    outline_verdict(&outline);
    if (first_bad) {
        outline_finding_facts(&outline, first_bad);
    }
    outline_other_findings(&outline);
    outline_warnings(&outline);
    outline_failed_calls(&outline);
    outline_unused_suppressions(&outline);
    outline_ending(&outline);
    outline_coverage(&outline);
    outline_files(&outline);
    if (options->report_path && find_cut(&outline, &layout, SUMMARY_ROWS).priority < PRIORITY_LOW) {
        outline_how_to_see_all(&outline);
    }
    apply_cut(&outline, find_cut(&outline, &layout, SUMMARY_ROWS));
    Text text = {0};
    layout_outline(&text, &layout, &outline);
    outline_free(&outline);
    return text_finish(&text);
}
