// A few lines of a source file, as it is now.
#ifndef FIRSTNAN_REPORTS_RENDER_SOURCE_LINES_H
#define FIRSTNAN_REPORTS_RENDER_SOURCE_LINES_H

enum {
    SOURCE_MAX_CONTEXT = 3,
    SOURCE_LINE_BYTES = 200
};

typedef struct {
    unsigned first_line, marked_line, count;
    char lines[2 * SOURCE_MAX_CONTEXT + 1][SOURCE_LINE_BYTES]; // less their common indentation
    double modified;                                           // in seconds since 1970
} SourceLines;

// Reads that line, with up to `context` lines on each side. The result is empty unless `path` is a
// regular C, C++ or CUDA file that has the line. Otherwise a report from a stranger could copy any
// of the user's files into a rendering that is then published.
SourceLines source_lines_read(const char *path, unsigned line, unsigned context);

#endif
