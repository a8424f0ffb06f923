// To settle a context is to wait for its pending checks and read their results. firstnan does this
// only when something ends that the checks need: a mapping, a context or the process.
#ifndef FIRSTNAN_INJECT_QUEUE_SETTLE_H
#define FIRSTNAN_INJECT_QUEUE_SETTLE_H

#include "inject/queue/contexts.h"
#include "reports/diagnosis/observations.h"

// Waits for the context's checks. A persistent kernel may never end, so this gives up on the
// context when the checks make no progress.
void settle(Context *context);
void settle_everywhere(void);

// Waits, however long it takes, for the scans that would fault if `extent` went away.
void settle_scans_of(Extent extent);

// Asks the driver whether the context has faulted. It never waits.
bool settle_has_faulted(Context *context);

// Gives up at once in each context that has faulted, and so reads its alarms.
void settle_faulted(void);

// Collects what has arrived, and reports the rest as lost for `reason` or the context's failure.
void settle_give_up(const Context *context, const char *reason);

#endif
