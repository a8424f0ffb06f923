// Which calls --dump names, and what to say if it named none.
#ifndef FIRSTNAN_INJECT_DUMP_SELECTION_H
#define FIRSTNAN_INJECT_DUMP_SELECTION_H

#include "settings/settings.h"

// Call them at the start and at the end of the session.
void dump_selection_open(const Settings *settings);
void dump_selection_close(void);

// It costs next to nothing without --dump.
bool dump_names(const char *op);

// For an op that it names: whether that is the call.
bool dump_wants_call(uint64_t call);

// Where the folders of the calls go.
const char *dump_parent_folder(void);

#endif
