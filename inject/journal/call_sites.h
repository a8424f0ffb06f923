// An index from a name and a call stack to a number. A zeroed one is empty.
#ifndef FIRSTNAN_INJECT_JOURNAL_CALL_SITES_H
#define FIRSTNAN_INJECT_JOURNAL_CALL_SITES_H

#include "inject/system/call_stack.h"

typedef struct {
    struct SiteEntry *table, *latest;
} CallSites;

// `name` and `detail`, which may be NULL, are compared by address.
bool call_sites_find(CallSites *sites, const char *name, const char *detail, const CallStack *stack,
                     size_t *index);
bool call_sites_add(CallSites *sites, const char *name, const char *detail, const CallStack *stack,
                    size_t index);

void call_sites_clear(CallSites *sites);

#endif
