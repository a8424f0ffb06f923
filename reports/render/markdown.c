// Markdown for a job's summary or a review comment. Hosts turn plain text into links, mentions and
// emoji however it is escaped, so all that comes from the program is in code spans and blocks.
#include "reports/render/render.h"

#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "reports/render/coverage_outline.h"
#include "reports/render/finding_outline.h"
#include "reports/render/layout.h"
#include "reports/render/run_outline.h"

enum {
    BLOCK_COLUMNS = 100,
    TABLE_ROWS = 30 // hosts limit a comment's size
};

// Adds a code fence that is longer than any run of backticks in `lines`.
static void add_fence(Text *markdown, const char *lines) {
    size_t longest = 2;
    while ((lines = strchr(lines, '`'))) {
        size_t run = strspn(lines, "`");
        longest = run > longest ? run : longest;
        lines += run;
    }
    for (size_t i = 0; i <= longest; i++) {
        text_add(markdown, "`");
    }
}

static void add_block(Text *markdown, Outline *outline) {
    Text text = {0};
    layout_outline(&text, &(Layout){.columns = BLOCK_COLUMNS}, outline);
    char *lines = text_finish(&text);
    if (!lines) {
        markdown->failed = true;
        return;
    }
    text_add(markdown, "\n");
    add_fence(markdown, lines);
    text_printf(markdown, "text\n%s", lines);
    add_fence(markdown, lines);
    text_add(markdown, "\n");
    free(lines);
}

// Parsers disagree on how to escape a bar or a backtick in a table's code span.
static void add_code_cell(Text *markdown, const char *name) {
    Text escaped = {0};
    terminal_escape(&escaped, *name ? name : "?");
    markdown->failed |= escaped.failed;
    text_add(markdown, "`");
    for (size_t i = 0; i < escaped.length; i++) {
        char byte = escaped.bytes[i];
        text_printf(markdown, byte == '|' || byte == '`' ? "\\x%02x" : "%c", byte);
    }
    text_add(markdown, "`");
    free(escaped.bytes);
}

static void add_row(Text *markdown, const Report *report, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    text_printf(markdown, "| %s | ", severity_word(report, finding));
    add_code_cell(markdown, shorten(op->name).text);
    text_printf(markdown, " | %s | %s | %s%s | %s |\n", value_word(finding->value),
                diagnosis_words(finding).text, call_words(finding->call, finding->step).text,
                rank_words(op->rank).text, count_words(finding->count, "call").text);
}

static void add_table(Text *markdown, const Report *report) {
    text_add(markdown, "\n| Severity | Operator | Value | Cause and fate | First in | Seen in |\n"
                       "|---|---|---|---|---|---|\n");
    size_t rows = 0;
    for (int wants_errors = 1; wants_errors >= 0; wants_errors--) {
        for (size_t i = 0; i < report->findings.count && rows < TABLE_ROWS; i++) {
            if (finding_is_error(report, &report->findings.items[i]) == wants_errors) {
                add_row(markdown, report, &report->findings.items[i]);
                rows++;
            }
        }
    }
    if (rows < report->findings.count) {
        text_printf(markdown, "\nThe report has %zu more.\n", report->findings.count - rows);
    }
}

char *render_markdown(const Report *report, const RenderOptions *options) {
    Outline outline = {.report = report, .options = options};
    const Finding *first_bad = report_first_bad(report);
    Text markdown = {0};
    text_printf(&markdown, "## firstnan: %s\n", verdict_name(report_verdict(report)));
    outline_verdict(&outline);
    if (first_bad) {
        outline_finding_facts(&outline, first_bad);
    }
    add_block(&markdown, &outline);
    if (report->findings.count > 0) {
        text_add(&markdown, "\n### ");
        phrase_finding_counts(&markdown, count_findings(report));
        text_add(&markdown, "\n");
        add_table(&markdown, report);
    }
    text_add(&markdown, "\n### The run\n");
    outline.is_brief = true;
    outline_warnings(&outline);
    outline_failed_calls(&outline);
    outline_unused_suppressions(&outline);
    outline_ending(&outline);
    outline_coverage(&outline);
    add_block(&markdown, &outline);
    outline_free(&outline);
    return text_finish(&markdown);
}
