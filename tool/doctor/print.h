// The doctor's standard output, which is written piece by piece.
#ifndef FIRSTNAN_TOOL_DOCTOR_PRINT_H
#define FIRSTNAN_TOOL_DOCTOR_PRINT_H

#include "reports/render/outline.h"

// Prints the lines and clears the outline. Returns false if this or an earlier write failed.
bool print_outline(Outline *outline);

#endif
