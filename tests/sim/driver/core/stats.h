// Counts what the program made the device do, for FIRSTNAN_SIM_STATS.
#ifndef FIRSTNAN_SIM_DRIVER_CORE_STATS_H
#define FIRSTNAN_SIM_DRIVER_CORE_STATS_H

#include "tests/sim/ptx/ptx.h"

typedef struct {
    uint64_t now;
    uint64_t peak;
} Gauge;

typedef struct {
    char *name;
    uint64_t launches;
    PtxCounters counters;
} KernelStats;

typedef struct {
    uint64_t waits;
    uint64_t allocations;
    uint64_t module_loads;
    uint64_t graph_builds;
    uint64_t copies;
    uint64_t memsets;
    Gauge device_bytes;
    Gauge pinned_bytes;
} Stats;

extern Stats stats;

void stats_raise(Gauge *gauge, uint64_t amount);

// The entry that all kernels of this name share. It lasts as long as the process.
KernelStats *stats_of_kernel(const char *name);
void stats_add(PtxCounters *total, const PtxCounters *launch);

void stats_write(const char *path);

#endif
