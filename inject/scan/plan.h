// Divides an op's outputs among the scan kernel's blocks and threads.
#ifndef FIRSTNAN_INJECT_SCAN_PLAN_H
#define FIRSTNAN_INJECT_SCAN_PLAN_H

#include "inject/queue/method.h"

// Fills in the grid and the regions; the rest of the launch is the caller's. There must be from 1
// to SCAN_MAX_REGIONS tensors.
void scan_plan(ScanPlan *plan, const Tensor *tensors, size_t count, unsigned multiprocessors);

// Divides a place map among the regions. In that bitmap the scan before an op marks the bad values
// that were already there. It must have at least one word for each region.
void scan_plan_places(ScanPlan *plan, uint32_t place_map_words);

// Adds one of at most SCAN_MAX_INPUTS inputs. The caller must then set the launch's `bad_calls`
// too.
void scan_plan_add_input(ScanPlan *plan, const Tensor *input);

#endif
