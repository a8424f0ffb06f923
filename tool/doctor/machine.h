// Whether firstnan works on this machine.
#ifndef FIRSTNAN_TOOL_DOCTOR_MACHINE_H
#define FIRSTNAN_TOOL_DOCTOR_MACHINE_H

#include "reports/render/outline.h"

// Outlines the driver, devices and libraries, and what became of a NaN on each path. Gives the
// exit status.
int examine_machine(Outline *outline);

#endif
