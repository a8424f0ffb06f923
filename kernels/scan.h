// What the host and the scan kernel exchange: its argument and its scratch memory.
#ifndef FIRSTNAN_KERNELS_SCAN_H
#define FIRSTNAN_KERNELS_SCAN_H

#include "kernels/record.h"

#define SCAN_KERNEL_NAME "firstnan_scan"

enum {
    SCAN_MAX_REGIONS = RECORD_MAX_OUTPUTS,
    SCAN_MAX_BLOCKS = 1024,
    SCAN_MAX_THREADS = 256,
    SCAN_BLOCKS_PER_SM = 3,
    SCAN_VECTOR_BYTES = 16,
    SCAN_LOADS_IN_FLIGHT = 4,
    SCAN_PATTERN_BITS = 4096
};

typedef enum {
    SCAN_EXACT,  // the op wrote every element
    SCAN_BEFORE, // remember the non-finite values that are there already, and publish nothing
    SCAN_AFTER   // blame only those that SCAN_BEFORE did not see, then forget them
} ScanMode;

// `batches` matrices of `runs` contiguous runs each, and the blocks that scan them.
typedef struct {
    uint64_t address;    // of the first run; if `indirect`, of an array of one pointer per batch
    uint64_t run_length; // in scalars
    uint64_t runs;
    uint64_t run_stride; // in bytes
    uint64_t batches;
    int64_t batch_stride; // in bytes
    uint32_t team;        // threads that share one run; it divides the region's threads
    uint32_t first_place; // where the region's part of the place map starts, in 32-bit words
    uint16_t first_block;
    uint16_t blocks;
    uint8_t place_shift;  // one bit of the place map stands for 2^place_shift scalars
    uint8_t format;       // a FloatFormat
    uint8_t scalar_shift; // a scalar has 2^scalar_shift bytes
    uint8_t indirect;
} ScanRegion;

// The kernel's one argument.
typedef struct {
    RecordTarget target;
    uint64_t workspace; // a ScanWorkspace
    uint64_t place_map; // where SCAN_BEFORE marks the places of non-finite values
    uint32_t place_words;
    uint8_t mode;
    uint8_t region_count;
    ScanRegion regions[SCAN_MAX_REGIONS];
} ScanLaunch;

// One region's running totals. Only threads that meet a non-finite value touch them.
typedef struct {
    BadCounts before;        // seen by SCAN_BEFORE
    BadCounts stale;         // seen since, in a place and with a pattern that SCAN_BEFORE saw
    BadCounts fresh;         // all others
    uint64_t first_inverted; // the first fresh scalar's index, inverted so that 0 means none
    uint64_t last;
    uint32_t patterns[SCAN_PATTERN_BITS / 32];
} ScanTally;

// Device memory for one stream's scans. It starts as zeros, and each op leaves it ready for the
// next, so that no memset is ever queued.
typedef struct {
    uint64_t block_magnitudes[SCAN_MAX_BLOCKS];
    ScanTally tallies[SCAN_MAX_REGIONS];
    uint32_t blocks_done;
} ScanWorkspace;

#ifndef __CUDACC__
// This and the flush kernel, compiled: a cubin for each GPU generation, and PTX for later ones.
extern const unsigned long long scan_fatbin[];
#endif

#endif
