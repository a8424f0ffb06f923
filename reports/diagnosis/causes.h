// Decides whether an op that wrote NaN or Inf only passed them on, and if not, why it wrote them.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_CAUSES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_CAUSES_H

#include "reports/diagnosis/episodes.h"
#include "reports/diagnosis/sources.h"

// An origin, and where its evidence lies.
typedef struct {
    const OutputResult *output; // NULL when the op is no such origin
    Origin origin;
    Provenance provenance; // of a value that it loaded
    Extent loaded_from;
} Blame;

// NaN before +Inf before -Inf. The set must not be empty.
static inline BadValue worst_value(ValueSet values) {
    return (BadValue)__builtin_ctz(values);
}

// Those that it wrote there on purpose, and the rest of all its outputs'.
ValueSet values_chosen(const OutputResult *output);
ValueSet values_made(const CallResult *result);

// Those of the values that it made which this source accounts for.
ValueSet values_explained(const Source *source, const CallResult *result);

Blame blame_for_choice(const CallResult *result);

// `clean_at` is the sequence of the operator's latest call that wrote only finite values.
Blame blame_for_making(const Memory *memory, const CallResult *result, const Sources *sources,
                       uint64_t clean_at);

#endif
