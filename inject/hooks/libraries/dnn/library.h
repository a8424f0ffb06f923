// What the hooks of cuDNN's two APIs share.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LIBRARY_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_DNN_LIBRARY_H

#include <cudnn.h>

#include "inject/hooks/hook.h"

// The slots for call_companion.
enum {
    DNN_GET_STREAM,
    DNN_GET_TENSOR,
    DNN_GET_FILTER
};

extern const Library cudnn_library;

// For calls by which programs find out what cuDNN supports, so that failing is routine.
extern const Library cudnn_trials;

// NULL if cuDNN does not tell.
CUstream dnn_stream(const Call *call, cudnnHandle_t handle);

#endif
