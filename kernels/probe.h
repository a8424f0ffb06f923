// What a probed kernel and the host exchange. A twin is a kernel compiled again with probes on
// its loads and stores, and with one more parameter at the end, a ProbeArgument.
#ifndef FIRSTNAN_KERNELS_PROBE_H
#define FIRSTNAN_KERNELS_PROBE_H

#include "kernels/record.h"

enum {
    PROBE_MAX_OUTPUTS = RECORD_MAX_OUTPUTS,
    PROBE_MAX_INPUTS = 16,
    PROBE_MAX_VARIABLES = 64,
    PROBE_SITE_BITS = 16, // a site is one store instruction of the kernel, numbered from 0
    PROBE_KIND_BITS = 2,  // 0 for NaN, 1 for +Inf, 2 for -Inf
    PROBE_ALARM_BITS = PROBE_SITE_BITS + PROBE_KIND_BITS
};

// The floats of one format that a launch stores through one pointer.
typedef struct {
    uint64_t magnitude; // the largest finite pattern, without its sign
    BadCounts counts;   // one for each non-finite scalar stored
    // ~(address << PROBE_SITE_BITS | site) of the lowest of them, so that 0 means none.
    uint64_t first_inverted;
    uint64_t last; // the address of the highest
} ProbeOutput;

// One launch's totals, in device memory. They start as zeros.
typedef struct {
    uint32_t bad_inputs; // a bit for each input from which some thread loaded NaN or Inf
    uint32_t alarmed;    // set by the thread that raises the alarm
    ProbeOutput outputs[PROBE_MAX_OUTPUTS];
} ProbeTally;

// The twin declares only as many `variables` as it uses.
typedef struct {
    uint64_t tally; // a ProbeTally
    // A word of pinned host memory. The first thread to store a non-finite value writes
    // `token | site << PROBE_KIND_BITS | kind` there and fences, so that it outlives a later fault.
    uint64_t alarm;
    uint64_t token;
    uint64_t variables[PROBE_MAX_VARIABLES]; // the addresses of the original module's variables
} ProbeArgument;

#define FLUSH_KERNEL_NAME "firstnan_flush"

enum {
    FLUSH_BATCH = 32,
    FLUSH_THREADS = 32
};

// The flush kernel's argument. Block i moves tally i into its record, and zeroes it.
typedef struct {
    uint64_t tallies;
    RecordTarget targets[FLUSH_BATCH];
} FlushLaunch;

#endif
