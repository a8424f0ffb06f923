// The files that a subcommand writes. Each function that fails has told the user why.
#ifndef FIRSTNAN_TOOL_CLI_OUTPUTS_H
#define FIRSTNAN_TOOL_CLI_OUTPUTS_H

#include "reports/delivery/output_file.h"
#include "reports/model/report.h"

// Under any spelling or link. The file need not exist yet, and a stream is no file.
bool is_same_file(const char *one, const char *other);

// Whether `flag` may write an output of that kind to `path`. `inputs` ends with NULL.
bool may_replace(const char *flag, const char *path, OutputKind kind, const char *const *inputs);

// A NULL `text` stands for a lack of memory.
bool save_text(OutputFile *output, const char *text);
bool save_report(OutputFile *output, const Report *report); // as JSON or HTML, by its kind

// Releases it, and frees its path.
void close_output(OutputFile *output);

#endif
