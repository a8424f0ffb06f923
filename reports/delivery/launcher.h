// This process's place in a job of many ranks, by the variables that its launcher has set.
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

// Makes `ranks` those of this one process. False when memory runs out.
bool placement_to_ranks(Placement placement, Ranks *ranks);

// In one process's report, that is its own.
Rank ranks_lowest(const Ranks *ranks);

// Tells runs apart without keeping what names them. Never 0.
uint32_t run_digest(const void *bytes, size_t size);

#endif
