// The record by which an op's result reaches the host, whether a scan or a probe made it.
#ifndef FIRSTNAN_KERNELS_RECORD_H
#define FIRSTNAN_KERNELS_RECORD_H

#include <stddef.h>

#include "kernels/range.h"

#define SCAN_UNKNOWN_INDEX UINT64_MAX

enum {
    RECORD_MAX_OUTPUTS = 16,
    SCAN_MAX_INPUTS = 8,
    PROBE_MAX_DETAILS = 20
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
            uint64_t first_index, last_index; // in elements, without padding; or SCAN_UNKNOWN_INDEX
        } scan;
        struct {
            uint32_t site; // the store that wrote the first of them
            uint32_t ways; // see WAY_UNCHOSEN
        } probe;
    };
} BadValues;

// What a scan saw besides: of the first bad call, else of the last call.
typedef struct {
    uint32_t whole_inputs; // of a bad call: a bit for each that was read to its end
    // Of the first call: up to and with the last stretch that it changed. See ScanLaunch.sums.
    uint8_t changed_stretches[RECORD_MAX_OUTPUTS];
    uint8_t held_values[RECORD_MAX_OUTPUTS]; // RANGE_NAN and the like
    uint64_t held_addresses[RECORD_MAX_OUTPUTS];
    uint64_t kept_neg_inf[RECORD_MAX_OUTPUTS]; // of those held, the ones that are still there
    RangeTally inputs[SCAN_MAX_INPUTS];        // of a bad call
} ScanEvidence;

// What a detailed twin found of one operand. It starts as zeros, so what is to be smallest is kept
// inverted.
typedef struct {
    uint64_t begin_inverted, end;      // the addresses that it touched
    uint64_t lowest_inverted, highest; // as in RangeTally
    uint64_t count, zeros, nonfinite;
} ProbeDetail;

// What a twin saw besides.
typedef struct {
    uint32_t loaded; // as in ProbeTally: by the first bad call, else by all calls together
    ProbeDetail details[PROBE_MAX_DETAILS]; // of the first call, if its twin was the detailed one
} ProbeEvidence;

// When a call was queued, in the tracker's terms.
typedef struct {
    uint64_t serial, step;
} RecordMoment;

// It lies in pinned host memory. `sequence` is stored last, behind a system-wide fence.
typedef struct {
    uint64_t sequence;
    uint64_t alarm;                          // see ProbeArgument
    uint64_t bad_calls;                      // 0 or 1, unless calls were merged
    uint64_t magnitudes[RECORD_MAX_OUTPUTS]; // largest finite, without sign; a twin's are peaks
    uint32_t nonfinite_outputs;              // a bit for each that holds such values, new or not
    uint32_t held_outputs; // those that held some before an inferred kernel; see ScanEvidence

    // The first bad call, when there is one.
    uint32_t bad_outputs;
    uint32_t stale_outputs; // those that still held older non-finite values too
    uint64_t bad_sequence;
    uint64_t bad_call;
    RecordMoment bad_moment;
    BadValues bad[RECORD_MAX_OUTPUTS];

    uint64_t last_bad_call;
    RecordMoment last_bad_moment;

    union {
        ScanEvidence scan;
        ProbeEvidence probe;
    };
} Record;

// Where one op's result goes.
typedef struct {
    uint64_t record;
    uint64_t sequence; // names this op among all; never 0
    uint64_t call;     // names it among its operator's
    RecordMoment moment;
    uint32_t merge; // the record is shared with earlier calls of the operator, so add to it
    uint32_t output_count;
} RecordTarget;

#endif
