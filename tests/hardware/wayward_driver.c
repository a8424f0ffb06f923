// A preload that makes the driver crash, hang, fail or break an assumption, each in another test.
#include <cuda.h>
#include <signal.h>
#include <unistd.h>

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule mod) {
    (void)mod;
    *count = 0;
    return raise(SIGKILL);
}

CUresult cuGraphNodeFindInClone(CUgraphNode *phNode, CUgraphNode hOriginalNode,
                                CUgraph hClonedGraph) {
    (void)phNode, (void)hOriginalNode, (void)hClonedGraph;
    return pause();
}

CUresult cuFuncGetModule(CUmodule *hmod, CUfunction hfunc) {
    (void)hmod, (void)hfunc;
    return CUDA_ERROR_NOT_SUPPORTED;
}

CUresult cuCtxGetId(CUcontext ctx, unsigned long long *ctxId) {
    (void)ctx;
    *ctxId = 7;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction hfunc) {
    (void)hfunc;
    *name = "anything";
    return CUDA_SUCCESS;
}

// The thread's mode stays global.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    *mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    return CUDA_SUCCESS;
}

// It gives the graph no reference.
CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count,
                                 unsigned flags) {
    (void)graph, (void)flags;
    return cuUserObjectRelease(object, count);
}
