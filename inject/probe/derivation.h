// Judges how a launch's non-finite values came about, from what its twin noted. It makes no CUDA
// call.
#ifndef FIRSTNAN_INJECT_PROBE_DERIVATION_H
#define FIRSTNAN_INJECT_PROBE_DERIVATION_H

#include "inject/ptx/twin.h"
#include "reports/diagnosis/observations.h"

// The traits of a value that is known only from its alarm.
#define TRAITS_UNKNOWN UINT32_MAX

// Returns the values that may have been loaded from an input. `loaded` comes from a ProbeTally.
ValueSet derivation_loaded_values(uint32_t loaded, size_t input);

// `traits` are those of the values that were `written` to the output.
Derivation derivation_judge(const TwinOperand *output, uint32_t traits, ValueSet written,
                            uint32_t loaded, bool has_nonfinite_argument);

// Whether atomics left non-finite values in the output only where they had found such values.
bool derivation_found_target_bad(const TwinOperand *output, uint32_t traits);

#endif
