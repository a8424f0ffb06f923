// Calls that ran without a full check: the user excluded them, or firstnan could not check them.
#ifndef FIRSTNAN_INJECT_CHECK_SKIPPED_H
#define FIRSTNAN_INJECT_CHECK_SKIPPED_H

#include "inject/check/check.h"

// Reports such a call, once it has been counted and queued.
void skipped_note(const Check *check);

// No record will ever say that these calls have finished, so they count as in flight until the
// program's next wait. skipped_take_in_flight lists the latest of them, oldest first, and forgets
// them.
void skipped_note_wait(void);
size_t skipped_take_in_flight(const Context *context, CallId *calls, size_t capacity);

#endif
