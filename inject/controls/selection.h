// Which calls the user wants checked: --include, --exclude and --steps.
#ifndef FIRSTNAN_INJECT_CONTROLS_SELECTION_H
#define FIRSTNAN_INJECT_CONTROLS_SELECTION_H

#include "settings/settings.h"

// Call it once, before the others. False when memory runs out.
bool selection_open(const Settings *settings);

// For a call that this thread is making, within its NVTX ranges. `name` lives as long as the
// process. A step that is not known yet is 0, and counts as the first.
bool selection_includes(const char *name, uint64_t step);

// Whether no call of this name is ever checked.
bool selection_rules_out(const char *name);

#endif
