// Judges how a launch's non-finite values came about, from what its twin noted. It makes no CUDA
// call.
#ifndef FIRSTNAN_INJECT_PROBE_DERIVATION_H
#define FIRSTNAN_INJECT_PROBE_DERIVATION_H

#include "inject/ptx/twin.h"
#include "reports/diagnosis/observations.h"

// For a value of which only its alarm told.
#define WAYS_UNKNOWN UINT32_MAX

// Which values may have been loaded from an input. `loaded` is a ProbeTally's.
ValueSet derivation_loaded_values(uint32_t loaded, size_t input);

// `ways` are those of the values that were `written` to the output.
Derivation derivation_judge(const TwinOperand *output, uint32_t ways, ValueSet written,
                            uint32_t loaded, bool has_nonfinite_argument);

#endif
