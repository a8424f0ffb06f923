// Chooses the inputs that a scan looks at if it finds something.
#ifndef FIRSTNAN_INJECT_CHECK_SCAN_INPUTS_H
#define FIRSTNAN_INJECT_CHECK_SCAN_INPUTS_H

#include "inject/check/scan_plan.h"

// Adds those that can be read and are not overwritten to the plan, and marks them in the op.
void scan_plan_inputs(ScanPlan *plan, Op *op, CUdevice device);

#endif
