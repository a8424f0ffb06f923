// A few lines of a source file, as it is now.
#ifndef FIRSTNAN_REPORTS_RENDER_SOURCE_LINES_H
#define FIRSTNAN_REPORTS_RENDER_SOURCE_LINES_H

enum {
    EXCERPT_MAX_CONTEXT = 3,
    EXCERPT_LINE_BYTES = 200
};

typedef struct {
    unsigned first_line, marked_line, count;
    char lines[2 * EXCERPT_MAX_CONTEXT + 1][EXCERPT_LINE_BYTES]; // less their common indentation
    double modified;                                             // in seconds since 1970
} Excerpt;

// Reads that line, with up to `context` lines on each side. The excerpt is empty unless `path` is a
// regular C, C++ or CUDA file that has the line. Otherwise a report from a stranger could copy any
// of the user's files into a rendering that is then published.
Excerpt excerpt_read(const char *path, unsigned line, unsigned context);

#endif
