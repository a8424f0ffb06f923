// The rules that cuda.h gives under cuThreadExchangeStreamCaptureMode.
#include "tests/sim/driver/work/capture.h"

_Thread_local CUstreamCaptureMode capture_thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUresult capture_invalidate(Capture *capture, CUresult error) {
    if (!capture->invalidated) {
        sim_complain("%s invalidated a stream capture", gate_call.name);
    }
    capture->invalidated = true;
    return error;
}

static bool restricts_this_thread(const Capture *capture) {
    if (capture_thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) {
        return false;
    }
    if (capture->thread == gate_thread()) {
        return capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    }
    return capture_thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_check_unsafe_call(void) {
    CUresult result = CUDA_SUCCESS;
    FOR_EACH_HANDLE(Capture, capture, HANDLE_CAPTURE) {
        if (restricts_this_thread(capture)) {
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    }
    return result;
}

CUresult capture_check_context_wait(const Context *context) {
    CUresult result = CUDA_SUCCESS;
    FOR_EACH_HANDLE(Capture, capture, HANDLE_CAPTURE) {
        if (capture->context == context) {
            result = capture_invalidate(capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        }
    }
    return result;
}
