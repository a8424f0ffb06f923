// Turns the raw return addresses that the library recorded into stacks that a person can read.
#ifndef FIRSTNAN_TOOL_SYMBOLS_RESOLVE_H
#define FIRSTNAN_TOOL_SYMBOLS_RESOLVE_H

#include "reports/model/report.h"

// A frame whose module is gone, or has been rebuilt since, keeps just its address.
void resolve_stacks(Report *report);

#endif
