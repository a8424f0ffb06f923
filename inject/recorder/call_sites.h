// An index from a name and a call stack to a number. A zeroed one is empty.
#ifndef FIRSTNAN_INJECT_RECORDER_CALL_SITES_H
#define FIRSTNAN_INJECT_RECORDER_CALL_SITES_H

#include "inject/system/call_stack.h"

typedef struct {
    struct SiteEntry *table, *latest;
} CallSites;

// `name` is compared by address.
bool call_sites_find(CallSites *sites, const char *name, const CallStack *stack, size_t *index);
bool call_sites_add(CallSites *sites, const char *name, const CallStack *stack, size_t index);

// Training repeats itself, so the next site is usually one that has followed the latest site
// before. call_sites_guess tries those, without unwinding the stack. It recognises a site by the
// sample that call_sites_keep_sample was given just after that site was found.
bool call_sites_guess(CallSites *sites, const char *name, void *const *return_slot, size_t *index);
void call_sites_keep_sample(CallSites *sites, const StackSample *sample);

void call_sites_clear(CallSites *sites);

#endif
