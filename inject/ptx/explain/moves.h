// Finds where the stores that have no probe may move data from and to. Whatever type a kernel gives
// the data, they may be floats.
#ifndef FIRSTNAN_INJECT_PTX_EXPLAIN_MOVES_H
#define FIRSTNAN_INJECT_PTX_EXPLAIN_MOVES_H

#include "inject/ptx/plan/probes.h"

// Fills in the twin's `sources` and `targets`. Refuses the job if the kernel stores data of an
// unknown type that it did not just load, or if the host cannot tell where such data go.
// It leaves marks in `analysis`, which must have none.
void moves_find(Analysis *analysis, const ProbePlan *plan, Twin *twin);

#endif
