// The steps that a program marks itself. It may do so before its first CUDA call, or with none.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_STEP_MARKS_H
#define FIRSTNAN_INJECT_ANNOTATIONS_STEP_MARKS_H

#include "reports/model/report.h"

// Call this once the recorder is open. It gets the marks so far, and later ones as they come.
void step_marks_attach(void);

void step_marks_add(StepBasis marker);

// Call this when an NVTX range begins or a mark is set. It counts a step if the name means one.
void step_marks_note_name(const char *name);

#endif
