// Lays an outline out as plain text: labels in one column, and facts wrapped beside them.
//
// What a person may search for or paste stays on one line, even if that is too wide: a heading, a
// word such as a path or a name, a flag with its value, and a quoted command.
#ifndef FIRSTNAN_REPORTS_RENDER_LAYOUT_H
#define FIRSTNAN_REPORTS_RENDER_LAYOUT_H

#include "reports/render/outline.h"

// A zeroed layout neither wraps nor cuts.
typedef struct {
    const char *heading_prefix;
    size_t columns;
    size_t max_rows; // of one fact; what is left over becomes "..."
    bool colour;
    bool spaces_headings; // with an empty row before each but the first
} Layout;

// The rows that the line takes on a screen of the layout's width.
size_t layout_rows(const Layout *layout, const Line *line);

// Appends the lines, and clears the outline.
void layout_outline(Text *text, const Layout *layout, Outline *outline);

#endif
