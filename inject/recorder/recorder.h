// This process's report as it grows. Every function is safe to call from any thread.
#ifndef FIRSTNAN_INJECT_RECORDER_RECORDER_H
#define FIRSTNAN_INJECT_RECORDER_RECORDER_H

#include "inject/system/call_stack.h"
#include "reports/diagnosis/observations.h"

// What has changed so far: anything at all, and things that must reach the disk at once.
typedef struct {
    uint64_t changes;
    uint64_t discoveries;
} Revision;

void recorder_open(double min_coverage);

// Counts one more call of the operator with this name and stack. `name` is compared by address.
// False when memory runs out.
bool recorder_count_call(const char *name, const CallStack *stack, CallId *id);

// The same for the stack from that RETURN_SLOT outwards.
bool recorder_count_call_from(const char *name, void *const *return_slot, CallId *id);

// The number that its next call will get, unless another thread comes first.
uint64_t recorder_next_call(const char *name, const CallStack *stack);

// The call that was counted did not run after all.
void recorder_cancel_call(CallId id);

// Whether to look closely at this call: its operator's first, or one that may explain a finding.
bool recorder_wants_detail(CallId id);

void recorder_mark_step(StepSource source);
uint64_t recorder_step(void);
bool recorder_steps_are_settled(void);

// Whether any origin's values may still be in memory.
bool recorder_follows_values(void);

// The number of this call and stack, for a Transfer, or 0. `call` is compared by address.
size_t recorder_add_site(const char *call, const CallStack *stack);

// Copies the site that has that number. False when memory runs out.
bool recorder_copy_site(size_t site, CallSite *copy);

void recorder_name_tensor(Extent extent, const char *name);

// Says why some of an operator's calls go unchecked, or are not probed. Either may be NULL, and
// the first of each is kept.
void recorder_note_reasons(size_t operator_index, const char *unchecked, const char *fallback);

// False, and nothing is added, if the call needs a whole result after all.
bool recorder_add_quiet(const QuietResult *result);
void recorder_add_result(const CallResult *result);
void recorder_add_transfer(Transfer transfer, uint64_t sequence);
void recorder_add_device(const char *name, int driver_version);
void recorder_add_problem(const char *problem);

// Calls `edit` under the recorder's lock. It is false when memory ran out.
void recorder_edit(bool (*edit)(Report *report, void *data), void *data);

// The latest change must reach the disk at once.
void recorder_note_discovery(void);

// True once for each new error that nothing can make harmless any more, after calling `tell` with
// it under the recorder's lock. It is cheap when there is none.
bool recorder_certain_error(void (*tell)(const Report *report, const Finding *error));

// The process is ending in good order, with this code or -1.
void recorder_finish(int exit_code);

Revision recorder_revision(void);

// The JSON, to be freed, and the revision that it shows. NULL when memory runs out.
char *recorder_to_json(Revision *revision);

// The same for an excerpt, as in reports/json/excerpt.h.
char *recorder_to_excerpt(const char *problem, Revision *revision);

#endif
