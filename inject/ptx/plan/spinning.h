// Tells whether a kernel may wait for another block, as a hand-made grid barrier or a lock does.
// Such a kernel can hang if its twin has fewer blocks resident at once.
#ifndef FIRSTNAN_INJECT_PTX_PLAN_SPINNING_H
#define FIRSTNAN_INJECT_PTX_PLAN_SPINNING_H

#include "inject/ptx/plan/probes.h"

bool spinning_is_possible(const ProbePlan *plan, const bool *in_loop);

#endif
