// cublasSetMatrix and its kin, which are all 2D copies.
#include "tests/sim/blas/cublas/handle.h"

// With no stream, the copy is synchronous.
static cublasStatus_t copy_matrix(int64_t rows, int64_t columns, int64_t size, const void *from,
                                  int64_t from_leading, void *to, int64_t to_leading,
                                  const cudaStream_t *stream) {
    TRY(status_require(rows >= 0 && columns >= 0 && size > 0 && from_leading > 0 &&
                       to_leading > 0));
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = (uintptr_t)from,
                          .srcPitch = from_leading * size,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = (uintptr_t)to,
                          .dstPitch = to_leading * size,
                          .WidthInBytes = rows * size,
                          .Height = columns};
    CUresult result = link_enter_context();
    if (result == CUDA_SUCCESS) {
        result = stream ? link_legacy.cuMemcpy2DAsync(&copy, *stream)
                        : link_legacy.cuMemcpy2DUnaligned(&copy);
    }
    return result == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

#define DEFINE_COPIES(verb, suffix, Int)                                                           \
    EXPORT cublasStatus_t cublas##verb##Vector##suffix(Int count, Int size, const void *from,      \
                                                       Int from_step, void *to, Int to_step) {     \
        return copy_matrix(1, count, size, from, from_step, to, to_step, NULL);                    \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##verb##VectorAsync##suffix(Int count, Int size, const void *from, \
                                                            Int from_step, void *to, Int to_step,  \
                                                            cudaStream_t stream) {                 \
        return copy_matrix(1, count, size, from, from_step, to, to_step, &stream);                 \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##verb##Matrix##suffix(Int rows, Int columns, Int size,            \
                                                       const void *from, Int from_leading,         \
                                                       void *to, Int to_leading) {                 \
        return copy_matrix(rows, columns, size, from, from_leading, to, to_leading, NULL);         \
    }                                                                                              \
    EXPORT cublasStatus_t cublas##verb##MatrixAsync##suffix(                                       \
        Int rows, Int columns, Int size, const void *from, Int from_leading, void *to,             \
        Int to_leading, cudaStream_t stream) {                                                     \
        return copy_matrix(rows, columns, size, from, from_leading, to, to_leading, &stream);      \
    }

DEFINE_COPIES(Set, , int)
DEFINE_COPIES(Get, , int)
DEFINE_COPIES(Set, _64, int64_t)
DEFINE_COPIES(Get, _64, int64_t)
