// What the program has put into the descriptors of cuDNN's backend API. cuDNN does not give it
// back, so it is noted when it is set, and handed on from tensors to operations, graphs, engines
// and plans. Every function is safe to call from any thread.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_DESCRIPTORS_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_DESCRIPTORS_H

#include <cudnn.h>

#include "inject/program/op.h"

typedef struct {
    cudnnBackendAttributeName_t name;
    cudnnBackendAttributeType_t type;
    int64_t count;
    const void *values;
} Attribute;

void descriptors_created(const void *handle, cudnnBackendDescriptorType_t type);
void descriptors_forget(const void *handle);
void descriptors_set(const void *handle, Attribute attribute);

// cuDNN has filled in descriptors of the program's, such as the engines that a heuristic chose.
void descriptors_got(const void *handle, Attribute attribute);

// Adds the tensors of a plan, at the addresses in a variant pack.
void descriptors_describe(Op *op, const void *plan, const void *pack);

#endif
