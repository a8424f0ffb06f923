// Finds the earlier NaN and Inf values that an op read, and the episodes that they belong to.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_BAD_READS_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_BAD_READS_H

#include "reports/diagnosis/episode.h"
#include "reports/diagnosis/memory.h"

enum {
    BAD_READ_LIMIT = 32
};

// What an op read of one episode's values.
typedef struct {
    Episode *episode;
    ValueSet values; // none if it read only finite values that were computed from them
    uint32_t inputs; // a bit for each that held them, or all bits for an output
    uint64_t count;  // non-finite values in the input, if a scan counted them
    bool is_held;    // the values were in an inferred output, and may still be there
    bool is_own;     // this operator wrote them into that output
    bool is_bare;    // they came from an output that held nothing finite
    bool is_passed_on, is_swallowed; // readers.c sets these
} BadRead;

typedef struct {
    size_t count;
    BadRead items[BAD_READ_LIMIT];
    uint32_t unexplained_inputs; // a bit for each input that held NaN or Inf that no live value
                                 // accounts for
    Episode *repeated; // the operator's own, whose values are still in its inferred output
} BadReads;

// A result may list more inputs than it was given, such as the target of an atomic add. Those may
// feed any output.
static inline uint32_t input_bit(const CallResult *result, size_t index) {
    return index < result->given.input_count ? 1U << index : UINT32_MAX;
}

void bad_reads_find(BadReads *reads, Memory *memory, const CallResult *result);

#endif
