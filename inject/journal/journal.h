// This process's report as it grows. Every function is safe to call from any thread.
#ifndef FIRSTNAN_INJECT_JOURNAL_JOURNAL_H
#define FIRSTNAN_INJECT_JOURNAL_JOURNAL_H

#include "inject/system/call_stack.h"
#include "reports/tracker.h"

// What has changed so far: anything at all, and things that must reach the disk at once.
typedef struct {
    uint64_t changes;
    uint64_t discoveries;
} Revision;

void journal_open(double min_coverage);

// Counts one more call of the operator with this name and stack. `name` is compared by address.
// False when memory runs out.
bool journal_count_call(const char *name, const CallStack *stack, CallId *id);

// The call that was counted did not run after all.
void journal_cancel_call(CallId id);

// Says why some of an operator's calls go unchecked, or are not probed. Either may be NULL, and
// the first of each is kept.
void journal_note_reasons(size_t operator_index, const char *unchecked, const char *fallback);

void journal_add_result(const CallResult *result);
void journal_add_transfer(Transfer transfer, uint64_t sequence);
void journal_add_api_error(const char *call, const char *status, const CallStack *stack);
void journal_add_device(const char *name, int driver_version);
void journal_add_problem(const char *problem);

// The process is ending in good order, with this code or -1.
void journal_finish(int exit_code);

Revision journal_revision(void);

// The JSON, to be freed, and the revision that it shows. NULL when memory runs out.
char *journal_to_json(Revision *revision);

#endif
