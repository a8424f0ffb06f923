// system/ is what the rest of the library needs from the process around it: the loader (loader.h,
// shared_object.h), call stacks, locks, the log, and in this file the driver.
//
// These are the driver calls that firstnan makes itself. They go straight to the program's own copy
// of the driver, so they pass through no hook, and firstnan links no CUDA library.
//
// Many calls, even queries such as cuStreamGetId, can invalidate a capture that any thread has in
// progress, and NVIDIA publishes no list of them. So the calls here run in the relaxed capture
// mode.
#ifndef FIRSTNAN_INJECT_SYSTEM_DRIVER_H
#define FIRSTNAN_INJECT_SYSTEM_DRIVER_H

#include <cudaTypedefs.h>
#include <stdbool.h>

#include "inject/system/shared_object.h"

#define DRIVER_SONAME "libcuda.so.1"

// The name without `cu`, the exported symbol's suffix, and the version that fixes the signature.
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(CtxGetCurrent, , 4000)                                                                       \
    X(CtxGetDevice, , 2000)                                                                        \
    X(CtxGetId, , 12000)                                                                           \
    X(CtxPopCurrent, _v2, 4000)                                                                    \
    X(CtxPushCurrent, _v2, 4000)                                                                   \
    X(DeviceGetAttribute, , 2000)                                                                  \
    X(DeviceGetName, , 2000)                                                                       \
    X(DevicePrimaryCtxGetState, , 7000)                                                            \
    X(DevicePrimaryCtxRelease, _v2, 11000)                                                         \
    X(DevicePrimaryCtxRetain, , 7000)                                                              \
    X(DriverGetVersion, , 2020)                                                                    \
    X(EventCreate, , 2000)                                                                         \
    X(EventDestroy, _v2, 4000)                                                                     \
    X(EventQuery, , 2000)                                                                          \
    X(EventRecord, , 2000)                                                                         \
    X(FuncGetAttribute, , 2020)                                                                    \
    X(FuncGetModule, , 11000)                                                                      \
    X(FuncGetName, , 12030)                                                                        \
    X(FuncGetParamInfo, , 12040)                                                                   \
    X(FuncSetAttribute, , 9000)                                                                    \
    X(GetErrorName, , 6000)                                                                        \
    X(GraphAddChildGraphNode, , 10000)                                                             \
    X(GraphAddDependencies, _v2, 12030)                                                            \
    X(GraphAddEmptyNode, , 10000)                                                                  \
    X(GraphAddKernelNode, _v2, 12000)                                                              \
    X(GraphChildGraphNodeGetGraph, , 10000)                                                        \
    X(GraphClone, , 10000)                                                                         \
    X(GraphDestroy, , 10000)                                                                       \
    X(GraphDestroyNode, , 10000)                                                                   \
    X(GraphExecDestroy, , 10000)                                                                   \
    X(GraphExecUpdate, _v2, 12000)                                                                 \
    X(GraphGetNodes, , 10000)                                                                      \
    X(GraphInstantiateWithFlags, , 11040)                                                          \
    X(GraphKernelNodeGetAttribute, , 11000)                                                        \
    X(GraphKernelNodeGetParams, _v2, 12000)                                                        \
    X(GraphKernelNodeSetParams, _v2, 12000)                                                        \
    X(GraphMemcpyNodeGetParams, , 10000)                                                           \
    X(GraphMemsetNodeGetParams, , 10000)                                                           \
    X(GraphNodeFindInClone, , 10000)                                                               \
    X(GraphNodeGetDependencies, _v2, 12030)                                                        \
    X(GraphNodeGetType, , 10000)                                                                   \
    X(GraphNodeSetParams, , 12020)                                                                 \
    X(GraphRetainUserObject, , 11030)                                                              \
    X(KernelGetFunction, , 12000)                                                                  \
    X(KernelGetName, , 12030)                                                                      \
    X(KernelGetParamInfo, , 12040)                                                                 \
    X(LaunchKernel, , 4000)                                                                        \
    X(MemAlloc, _v2, 3020)                                                                         \
    X(MemGetAddressRange, _v2, 3020)                                                               \
    X(MemGetInfo, _v2, 3020)                                                                       \
    X(MemHostGetDevicePointer, _v2, 3020)                                                          \
    X(MemHostRegister, _v2, 6050)                                                                  \
    X(MemcpyAsync, , 4000)                                                                         \
    X(MemsetD32Async, , 3020)                                                                      \
    X(MemsetD8Async, , 3020)                                                                       \
    X(ModuleGetFunction, , 2000)                                                                   \
    X(ModuleGetGlobal, _v2, 3020)                                                                  \
    X(ModuleGetLoadingMode, , 11070)                                                               \
    X(ModuleLoadData, , 2000)                                                                      \
    X(ModuleLoadDataEx, , 2010)                                                                    \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, , 6050)                                           \
    X(StreamCreate, , 2000)                                                                        \
    X(StreamGetCaptureInfo, _v3, 12030)                                                            \
    X(StreamGetCtx, , 9020)                                                                        \
    X(StreamGetFlags, , 5050)                                                                      \
    X(StreamGetId, , 12000)                                                                        \
    X(StreamIsCapturing, , 10000)                                                                  \
    X(StreamQuery, , 2000)                                                                         \
    X(StreamSynchronize, , 2000)                                                                   \
    X(StreamWaitEvent, , 3020)                                                                     \
    X(ThreadExchangeStreamCaptureMode, , 10010)                                                    \
    X(UserObjectCreate, , 11030)                                                                   \
    X(UserObjectRelease, , 11030)

typedef struct {
#define DECLARE(name, suffix, version) PFN_cu##name##_v##version name;
    DRIVER_FUNCTIONS(DECLARE)
#undef DECLARE
    bool complete;           // it has all of the above; otherwise none of them may be called
    const char *shortcoming; // why it is not complete, once it is loaded
    const char *path;
} Driver;

extern Driver driver;

// False while the program has not loaded the driver. It waits for any dlopen that is in progress.
bool driver_find(SharedObject *library);

// Fills in `driver`. Call it once.
void driver_load(const SharedObject *library);

// Such as "CUDA_ERROR_OUT_OF_MEMORY".
const char *driver_status_name(int status);

// For several calls in a row: those through the table that this gives, up to driver_unrelax, share
// one switch of the capture mode.
const Driver *driver_relax(void);
void driver_unrelax(void);

// Between these two, `context` is current. Leave only after a successful entry.
CUresult driver_enter(CUcontext context);
void driver_leave(void);

#endif
