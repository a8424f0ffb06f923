// Decides whether an op that wrote NaN or Inf only passed them on, and if not, why it wrote them.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_CAUSES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_CAUSES_H

#include "reports/diagnosis/bad_reads.h"
#include "reports/diagnosis/episodes.h"

// An origin, and where its evidence lies.
typedef struct {
    const OutputResult *output; // NULL when the op is no such origin
    Origin origin;
    Provenance provenance; // of a value that it loaded
    Extent loaded_from;
} Blame;

// NaN is worse than +Inf, which is worse than -Inf. The set must not be empty.
static inline BadValue worst_value(ValueSet values) {
    return (BadValue)__builtin_ctz(values);
}

// An op *chooses* the bad values that it stores on purpose, such as a mask, and *makes* the rest.
ValueSet values_chosen(const OutputResult *output);
ValueSet values_made(const CallResult *result);

// Which of the values that the op made can be explained by this read.
ValueSet values_explained(const BadRead *read, const CallResult *result);

// Finds the worst value that the op stored on purpose.
Blame blame_for_chosen_values(const CallResult *result);

// Finds the worst value that the op made and that no read explains. `clean_at` is the sequence of
// the operator's latest call that wrote only finite values.
Blame blame_for_made_values(const Memory *memory, const CallResult *result, const BadReads *reads,
                            uint64_t clean_at);

// Finds an uploaded NaN that the op was the first to read, and that a max or the like swallowed.
// Sets the bit of its input in `inputs`.
Blame blame_for_swallowed_upload(const Memory *memory, const CallResult *result,
                                 const BadReads *reads, uint32_t *inputs);

#endif
