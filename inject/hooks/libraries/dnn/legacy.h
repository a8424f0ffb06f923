// cuDNN's legacy calls need no function of their own, since the roles of their parameters describe
// them fully. A descriptor applies to the tensors that follow it, up to the next descriptor.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LEGACY_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LEGACY_H

#include "inject/hooks/libraries/routine.h"

// What a parameter means.
typedef enum {
    DNN_OTHER,
    DNN_HANDLE,
    DNN_FUSION, // what a normalisation is fused with
    DNN_TENSOR_DESCRIPTOR,
    DNN_FILTER_DESCRIPTOR,
    DNN_INTEGER,
    DNN_DOUBLE,
    DNN_FACTOR, // on the host: a double if the call's tensors are, else a float
    DNN_IN,
    DNN_OUT,
    DNN_IN_OUT
} DnnRole;

// A parameter's `place`. A factor that has one of the first two says whether the tensors that have
// the same are read. The last two say in which fusions a tensor is used.
typedef enum {
    DNN_ALWAYS,
    DNN_BY_BETA,
    DNN_BY_OTHER_FACTOR,
    DNN_IF_ACTIVATED,
    DNN_IF_ADDED,
    DNN_CONDITIONS
} DnnCondition;

extern const Family dnn_family;

#endif
