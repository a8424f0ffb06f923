// The signatures of driver calls that are newer than the toolkit may be, since a program can bring
// a newer runtime than firstnan was built with. A test compiles the hooks against the newest
// headers, where NVIDIA's own typedefs take the place of these.
#ifndef FIRSTNAN_INJECT_SYSTEM_NEWER_CALLS_H
#define FIRSTNAN_INJECT_SYSTEM_NEWER_CALLS_H

#include <cudaTypedefs.h>

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define NEWER_CALL(name, ...) typedef CUresult (*PFN_##name)(__VA_ARGS__)
#define NEWER_STREAM_CALL(name, ...) NEWER_CALL(name, __VA_ARGS__), (*PFN_##name##_ptsz)(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

#if CUDA_VERSION < 12050
NEWER_CALL(cuCtxRecordEvent_v12050, CUcontext, CUevent);
#endif

#if CUDA_VERSION < 12080
typedef struct CUmemcpyAttributes_st CUmemcpyAttributes;
typedef struct CUDA_MEMCPY3D_BATCH_OP_st CUDA_MEMCPY3D_BATCH_OP;
#endif

#if CUDA_VERSION < 13000
NEWER_CALL(cuCtxSynchronize_v13000, CUcontext);
NEWER_STREAM_CALL(cuMemcpyBatchAsync_v13000, CUdeviceptr *, CUdeviceptr *, size_t *, size_t,
                  CUmemcpyAttributes *, size_t *, size_t, CUstream);
NEWER_STREAM_CALL(cuMemcpy3DBatchAsync_v13000, size_t, CUDA_MEMCPY3D_BATCH_OP *, unsigned long long,
                  CUstream);
#endif

#if CUDA_VERSION < 13010
NEWER_STREAM_CALL(cuLaunchHostFunc_v13010, CUstream, CUhostFn, void *, unsigned);
#endif

#if CUDA_VERSION < 13020
NEWER_STREAM_CALL(cuMemcpyWithAttributesAsync_v13020, CUdeviceptr, CUdeviceptr, size_t,
                  CUmemcpyAttributes *, CUstream);
NEWER_STREAM_CALL(cuMemcpy3DWithAttributesAsync_v13020, CUDA_MEMCPY3D_BATCH_OP *,
                  unsigned long long, CUstream);
#endif

#if CUDA_VERSION < 13030
typedef void *CUgraphRecaptureCallback;
NEWER_STREAM_CALL(cuStreamBeginRecaptureToGraph_v13030, CUstream, CUstreamCaptureMode, CUgraph,
                  CUgraphRecaptureCallback, void *);
#endif

#if CUDA_VERSION < 13040
#define PFN_cuGraphAddNode_v13040 PFN_cuGraphAddNode_v12030
#define PFN_cuGraphNodeSetParams_v13040 PFN_cuGraphNodeSetParams_v12020
#endif

#endif
