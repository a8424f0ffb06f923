#include "inject/hooks/libraries/dnn/library.h"

#include "inject/system/loader.h"

static const char *cudnn_error_name(int status) {
    __typeof__(cudnnGetErrorString) *name_of = loader_find_anywhere("cudnnGetErrorString");
    return name_of ? name_of(status) : "an unknown cuDNN error";
}

static const char *no_error_name(int status) {
    (void)status;
    return NULL;
}

const Library cudnn_library = {CUDNN_STATUS_NOT_INITIALIZED, cudnn_error_name};
const Library cudnn_trials = {CUDNN_STATUS_NOT_INITIALIZED, no_error_name};

// The real function would log an error for a NULL handle.
CUstream dnn_stream(const Call *call, cudnnHandle_t handle) {
    __typeof__(cudnnGetStream) *get = call_companion(call, DNN_GET_STREAM, "cudnnGetStream");
    cudaStream_t stream;
    bool is_known = get && handle && get(handle, &stream) == CUDNN_STATUS_SUCCESS;
    return is_known ? call_stream(call, stream) : NULL;
}
