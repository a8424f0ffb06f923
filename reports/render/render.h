// A report for people and for CI systems. docs/reading.md says how to read each rendering.
// Whatever bytes a name, label, path or command line holds, it stays text in all of them.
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

// Each text is to be freed, and is NULL if memory runs out.
char *render_summary(const Report *report, const RenderOptions *options); // the end of a run
char *render_text(const Report *report, const RenderOptions *options);    // with every finding
char *render_html(const Report *report, const RenderOptions *options);
char *render_junit(const Report *report, const RenderOptions *options);
char *render_markdown(const Report *report, const RenderOptions *options);

#endif
