// Lets clang-tidy parse CUDA C++ against the toolkit's real headers, which are newer than clang.
#define __CLANG_CUDA_TEXTURE_INTRINSICS_H__ // skips a header that CUDA 12 no longer supports
#include <__clang_cuda_runtime_wrapper.h>

// What clang turns <<<...>>> into when it does not know the toolkit's version.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, cudaStream_t stream = 0);

// Intrinsics that clang 14's wrapper lacks.
template <typename T>
__device__ T __ldca(const T *address);
template <typename T>
__device__ T __ldcg(const T *address);
template <typename T>
__device__ T __ldcs(const T *address);
template <typename T>
__device__ T __ldcv(const T *address);
template <typename T>
__device__ void __stcs(T *address, T value);
