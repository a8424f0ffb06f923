// An operator's counts, and its outputs' magnitudes over the run.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_FIGURES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_FIGURES_H

#include "reports/diagnosis/extent_tree.h"
#include "reports/model/history.h"

// `is_masking` if all its non-finite values are meant. False when memory runs out.
bool figures_add(Operator *op, const CallResult *result, uint64_t step, bool is_masking,
                 const ExtentTree *tensor_names);

// Its part for one output, which has that place among the call's.
bool figures_add_output(Operator *op, const Operand *operand, size_t place,
                        const HistoryEntry *entry, const ExtentTree *tensor_names);

// Whether it is within a few doublings of the format's limit; and whether any output has been.
bool figures_near_limit(FloatFormat dtype, double magnitude);
bool figures_have_neared_limit(const Operator *op);

// All its calls so far were in that step.
void figures_renumber(Operator *op, uint64_t step);

#endif
