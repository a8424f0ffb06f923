// All that the tracker knows of the program's memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_MEMORY_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_MEMORY_H

#include "reports/diagnosis/footprints.h"
#include "reports/diagnosis/live_values.h"
#include "reports/diagnosis/writers.h"

// A zeroed one is empty.
typedef struct {
    LiveValues live;
    Writers writers;
    Footprints footprints;
    ExtentTree names;     // strings, from firstnan.h
    LIST(CallSite) sites; // indexed by Transfer.site - 1
} Memory;

// Where an output counts as written. An inferred region may run on over other tensors, so only its
// start is claimed.
static inline Extent memory_claimed_extent(Method method, const Operand *output,
                                           Footprint footprint) {
    return footprint_or_start(method_guesses_extents(method) ? (Footprint){0} : footprint, output);
}

// Forgets the values that the op's outputs replaced, and gives each output's claimed extent.
void memory_overwrite(Memory *memory, const CallResult *result, Extent *claimed);

// These return false when memory runs out.
bool memory_transfer(Memory *memory, Transfer transfer, uint64_t sequence);
bool memory_name(Memory *memory, Extent extent, const char *name);

// Site 0 gives an empty CallSite.
const CallSite *memory_site(const Memory *memory, size_t site);

void memory_free(Memory *memory);

#endif
