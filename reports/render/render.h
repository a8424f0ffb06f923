// The renderings of a report, for people and for CI systems. docs/reading.md says how to read them.
//
// A rendering is made in two steps. First the report becomes an outline (outline.h): headings and
// labelled facts, in which any name, path or command line has been made safe to print.
// run_outline.h, finding_outline.h and coverage_outline.h hold what there is to say. Then one file
// for each rendering chooses among those parts and formats them: summary.c, plain_text.c,
// markdown.c, junit.c and html/page.c. layout.h sets an outline as plain text for any of them.
//
// To add a rendering, write one more such file in this folder, declare its function below, and list
// it in meson.build. plain_text.c is the shortest example. `firstnan report --format` offers it
// once it has a row in `formats` in tool/report.c, and an OutputKind in
// reports/delivery/output_kind.c by which firstnan recognises its own earlier files.
#ifndef FIRSTNAN_REPORTS_RENDER_RENDER_H
#define FIRSTNAN_REPORTS_RENDER_RENDER_H

#include "reports/model/report.h"

enum {
    SUMMARY_ROWS = 23 // with the line that the library prints at the first error, one screen
};

// Every field is optional.
typedef struct {
    const char *report_path, *html_path; // for the summary to name
    const char *folder;                  // paths within it are shown relative to it
    bool colour;
    unsigned columns; // the width at which plain text is wrapped, or 0 for none
} RenderOptions;

// These functions return a text to be freed, or NULL when they run out of memory.
char *render_summary(const Report *report, const RenderOptions *options); // the end of a run
char *render_text(const Report *report, const RenderOptions *options);    // with every finding
char *render_html(const Report *report, const RenderOptions *options);
char *render_junit(const Report *report, const RenderOptions *options);
char *render_markdown(const Report *report, const RenderOptions *options);

#endif
