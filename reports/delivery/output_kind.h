// The one rule on what firstnan may replace: an empty file, or an earlier output of the same kind.
#ifndef FIRSTNAN_REPORTS_DELIVERY_OUTPUT_KIND_H
#define FIRSTNAN_REPORTS_DELIVERY_OUTPUT_KIND_H

typedef enum {
    OUTPUT_REPORT,
    OUTPUT_TRACE,
    OUTPUT_HTML,
    OUTPUT_TEXT,
    OUTPUT_JUNIT,
    OUTPUT_MARKDOWN
} OutputKind;

// Such as "HTML report".
const char *output_kind_name(OutputKind kind);

// Why the file at `path` must stay, as in "is no trace of firstnan's". NULL if it need not, as when
// there is none or the path is a stream.
const char *output_kind_objection(OutputKind kind, const char *path);

#endif
