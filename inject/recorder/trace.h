// The file of --trace: one JSON line for each op. Without that setting these do nothing.
#ifndef FIRSTNAN_INJECT_RECORDER_TRACE_H
#define FIRSTNAN_INJECT_RECORDER_TRACE_H

#include "reports/diagnosis/observations.h"

// `pattern` is as for a report's path, or NULL.
void trace_open(const char *pattern);

bool trace_is_on(void);

// These two are called with the report locked. `reason` is NULL for a call that the user excluded.
void trace_add_result(const Report *report, const CallResult *result);
void trace_add_skipped(const Report *report, const CallId *id, const char *reason);

// Returns once every line so far is in the file.
void trace_flush(void);

#endif
