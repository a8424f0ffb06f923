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

// The Library of the calls by which programs find out what cuDNN supports. Their failures are
// expected, and are not reported.
extern const Library cudnn_trials;

// Returns NULL if cuDNN does not give the stream.
CUstream dnn_stream(const Call *call, cudnnHandle_t handle);

#endif
