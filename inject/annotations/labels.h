// Labels operators with the NVTX ranges around their calls.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_LABELS_H
#define FIRSTNAN_INJECT_ANNOTATIONS_LABELS_H

#include "reports/diagnosis/observations.h"

// The calling thread has just had this call counted.
void labels_note_call(const CallId *id);

#endif
