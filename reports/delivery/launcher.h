// Finds this process's rank in a job, from the variables that its launcher has set.
#ifndef FIRSTNAN_REPORTS_DELIVERY_LAUNCHER_H
#define FIRSTNAN_REPORTS_DELIVERY_LAUNCHER_H

#include "reports/model/report.h"

typedef struct {
    Rank rank;
    const char *variable; // the one that gave the rank
    unsigned world_size;  // 0 when unknown
    uint32_t job;         // as in Ranks
} Placement;

Placement launcher_placement(void);

// Whether other ranks may be running beside this one.
bool placement_has_peers(Placement placement);

// Sets `ranks` to the rank of this process alone. Returns false when it runs out of memory.
bool placement_to_ranks(Placement placement, Ranks *ranks);

// Returns the lowest rank present. In the report of one process, that is the process's rank.
Rank ranks_lowest(const Ranks *ranks);

// Returns a digest, never 0, that tells runs apart without putting their names in the report.
uint32_t run_digest(const void *bytes, size_t size);

#endif
