// Puts many twins in one module, since nvdisasm takes far longer to start than to list a kernel,
// and marks their cold code for machine_code_count. It is to be assembled with -lineinfo.
#ifndef FIRSTNAN_TESTS_TOOLS_TWIN_BATCH_H
#define FIRSTNAN_TESTS_TOOLS_TWIN_BATCH_H

#include "base/text.h"

// A zeroed batch is empty.
typedef struct {
    Text text;
    unsigned count;
} TwinBatch;

// The twins must come from one module. A failure is recorded in `text`.
void twin_batch_add(TwinBatch *batch, const char *twin);

#endif
