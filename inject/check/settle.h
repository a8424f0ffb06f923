// The only waits that firstnan adds to a program, all at the end of something: of a mapping, a
// context or the process. A resident kernel may never finish, so they poll and can give up.
#ifndef FIRSTNAN_INJECT_CHECK_SETTLE_H
#define FIRSTNAN_INJECT_CHECK_SETTLE_H

#include "inject/check/contexts.h"
#include "reports/live_values.h"

#define ALL_MEMORY ((Extent){0, UINT64_MAX})

// Waits for the context's scans that read from `extent`, for as long as they make progress.
void settle(Context *context, Extent extent);
void settle_everywhere(Extent extent);

// Gives up at once in each context that has faulted, and so reads its alarms.
void settle_faulted(void);

// Collects what has arrived, and reports the rest as lost for `reason` or the context's failure.
void settle_give_up(const Context *context, const char *reason);

#endif
