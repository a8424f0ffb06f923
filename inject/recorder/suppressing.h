// The user's suppressions, inside the library. They are loaded once, before any other thread asks.
#ifndef FIRSTNAN_INJECT_RECORDER_SUPPRESSING_H
#define FIRSTNAN_INJECT_RECORDER_SUPPRESSING_H

#include "base/text_file.h"
#include "reports/model/report.h"
#include "settings/settings.h"

// False, with the file's name and the cause in `error`, if they cannot be read.
bool suppressing_open(const Settings *settings, ReadError *error);

// Whether the finding could be suppressed in the final report, and so is no certain error.
bool suppressing_may_accept(const Report *report, const Finding *finding);

// Brings the report's suppressions up to date. `firstnan run` does so again, with the callers'
// names at hand. False when memory runs out.
bool suppressing_apply(Report *report);

#endif
