// Finds the live values that an op read.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_SOURCES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_SOURCES_H

#include "reports/diagnosis/episode.h"
#include "reports/diagnosis/memory.h"

enum {
    SOURCE_LIMIT = 32
};

typedef struct {
    Episode *episode;
    ValueSet values;
    uint64_t count; // non-finite values in the input, if a scan counted them
    bool is_held;   // they lie in an inferred output, and may still
    bool is_own;    // and this operator wrote them there
} Source;

typedef struct {
    size_t count;
    Source items[SOURCE_LIMIT];
    uint32_t orphans;  // a bit for each input that held NaN or Inf that no live value accounts for
    Episode *repeated; // the operator's own, whose values are still in its inferred output
} Sources;

void sources_find(Sources *sources, const Memory *memory, const CallResult *result);

#endif
