// Lays an outline out as plain text: labels in one column, and facts wrapped beside them.
#ifndef FIRSTNAN_REPORTS_RENDER_LAYOUT_H
#define FIRSTNAN_REPORTS_RENDER_LAYOUT_H

#include "reports/render/outline.h"

// A zeroed layout neither wraps nor cuts.
typedef struct {
    const char *heading_prefix, *fact_prefix;
    size_t columns;
    size_t max_rows; // of one line; what is left over becomes "..."
    bool colour;
    bool spaces_headings; // with an empty row before each but the first
} Layout;

size_t layout_rows(const Layout *layout, const Line *line);

// Appends the lines, and clears the outline.
void layout_outline(Text *text, const Layout *layout, Outline *outline);

#endif
