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

// Training repeats itself. This tries the sites that have followed the latest one before, and needs
// no CallStack. It knows a site by the print that was given when that was the latest.
bool call_sites_guess(CallSites *sites, const char *name, void *const *return_slot, size_t *index);
void call_sites_print_latest(CallSites *sites, const StackPrint *print);

void call_sites_clear(CallSites *sites);

#endif
