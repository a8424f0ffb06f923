// Shares an op's outputs out among the scan kernel's blocks and threads.
#ifndef FIRSTNAN_INJECT_SCAN_PLAN_H
#define FIRSTNAN_INJECT_SCAN_PLAN_H

#include "inject/queue/method.h"

// Fills in the grid and the regions; the rest of the launch is the caller's. There must be from 1
// to SCAN_MAX_REGIONS tensors.
void scan_plan(ScanPlan *plan, const Tensor *tensors, size_t count, unsigned multiprocessors);

// For the scans before and after an op: shares out a place map, of a word for each region at least.
void scan_plan_places(ScanPlan *plan, uint32_t place_map_words);

// Up to SCAN_MAX_INPUTS times. The launch then needs its `bad_calls` too.
void scan_plan_add_input(ScanPlan *plan, const Tensor *input);

#endif
