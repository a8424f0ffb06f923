// The record by which an op's result reaches the host, whether a scan or a probe made it.
#ifndef FIRSTNAN_KERNELS_RECORD_H
#define FIRSTNAN_KERNELS_RECORD_H

#include <stddef.h>
#include <stdint.h>

#define SCAN_UNKNOWN_INDEX UINT64_MAX

enum {
    RECORD_MAX_OUTPUTS = 16
};

typedef struct {
    uint64_t nan, pos_inf, neg_inf; // a complex element's parts count separately
} BadCounts;

// The non-finite values that an op wrote to one output.
typedef struct {
    BadCounts counts;
    uint64_t begin, end; // addresses around the values, or around the first of them
    union {
        struct {
            uint64_t elements;
            uint64_t first_index; // in elements, without padding; or SCAN_UNKNOWN_INDEX
        } scan;
        uint32_t probe_site; // the store that wrote the first of them
    };
} BadValues;

// It lies in pinned host memory. `sequence` is stored last, behind a system-wide fence.
typedef struct {
    uint64_t sequence;
    uint64_t alarm;                          // see ProbeArgument
    uint64_t bad_calls;                      // 0 or 1, unless calls were merged
    uint64_t magnitudes[RECORD_MAX_OUTPUTS]; // the largest finite pattern, without its sign
    uint32_t nonfinite_outputs;              // a bit for each that holds such values, new or not

    // The first bad call, when there is one.
    uint32_t bad_outputs;
    uint32_t stale_outputs; // those that still held older non-finite values too
    uint32_t bad_inputs;    // those from which a probe saw such values loaded
    uint64_t bad_sequence;
    uint64_t bad_call;
    BadValues bad[RECORD_MAX_OUTPUTS];
} Record;

// Where one op's result goes.
typedef struct {
    uint64_t record;
    uint64_t sequence; // names this op among all; never 0
    uint64_t call;     // names it among its operator's
    uint32_t merge;    // the record is shared with earlier calls of the operator, so add to it
    uint32_t output_count;
} RecordTarget;

#endif
