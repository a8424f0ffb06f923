// The steps that a program marks itself. It may do so before its first CUDA call, or with none.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_STEP_MARKS_H
#define FIRSTNAN_INJECT_ANNOTATIONS_STEP_MARKS_H

#include "reports/model/report.h"

// The recorder is open. It is told of the marks so far, and of later ones as they come.
void step_marks_attach(void);

void step_marks_add(StepSource marker);

// An NVTX range has begun, or a mark was set.
void step_marks_note_name(const char *name);

#endif
