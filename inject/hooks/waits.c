// The calls by which a program learns that work has finished. Copies to the host are among them,
// and are with the other copies.
#include "inject/hooks/driver_hook.h"

STREAM_HOOKS(cuStreamSynchronize, , 2000, _ptsz, 7000, (CUstream stream), (stream), MARKING(stream),
             observe_wait());
STREAM_HOOKS(cuStreamQuery, , 2000, _ptsz, 7000, (CUstream stream), (stream), MARKING(stream),
             observe_wait());
DRIVER_HOOK(cuEventSynchronize, , 2000, (CUevent event), (event), NOTHING, observe_wait());
DRIVER_HOOK(cuEventQuery, , 2000, (CUevent event), (event), NOTHING, observe_wait());

DRIVER_HOOK(cuCtxSynchronize, _v2, 13000, (CUcontext context), (context),
            observe_context_mark(context), observe_wait());

// The older form has no parameter, and a row needs one. It only passes an unused register on.
HOOK(driver_library, CUresult, hook_cuCtxSynchronize, "cuCtxSynchronize", "cuCtxSynchronize", 2000,
     false, (void *unused), (unused), observe_context_mark(NULL), observe_wait());
