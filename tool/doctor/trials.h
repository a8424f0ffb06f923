// Plants a NaN on each path that programs take to the GPU, and sees whether firstnan catches it.
#ifndef FIRSTNAN_TOOL_DOCTOR_TRIALS_H
#define FIRSTNAN_TOOL_DOCTOR_TRIALS_H

#include "reports/render/outline.h"
#include "tool/doctor/runner.h"

// Outlines one line for each path, and a conclusion. Returns the doctor's exit status.
int run_trials(Runner *runner, Outline *outline);

#endif
