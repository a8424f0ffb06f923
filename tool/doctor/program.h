// Whether the loader will put the library into a program. The program is read, and never run.
#ifndef FIRSTNAN_TOOL_DOCTOR_PROGRAM_H
#define FIRSTNAN_TOOL_DOCTOR_PROGRAM_H

#include "reports/render/outline.h"

// Outlines each obstacle and its remedy, and returns the exit status. A name without a slash is
// looked for on the PATH.
int examine_program(Outline *outline, const char *name);

#endif
