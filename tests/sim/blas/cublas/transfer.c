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

// `from` and `to` are the names that cublas_api.h gives those parameters.
#define DEFINE_VECTOR(name, Int, from, to)                                                         \
    EXPORT cublasStatus_t name(Int n, Int size, const void *(from), Int incx, void *(to),          \
                               Int incy) {                                                         \
        return copy_matrix(1, n, size, from, incx, to, incy, NULL);                                \
    }
#define DEFINE_VECTOR_ASYNC(name, Int, from, to)                                                   \
    EXPORT cublasStatus_t name(Int n, Int size, const void *(from), Int incx, void *(to),          \
                               Int incy, cudaStream_t stream) {                                    \
        return copy_matrix(1, n, size, from, incx, to, incy, &stream);                             \
    }
#define DEFINE_MATRIX(name, async_name, Int)                                                       \
    EXPORT cublasStatus_t name(Int rows, Int cols, Int size, const void *A, Int lda, void *B,      \
                               Int ldb) {                                                          \
        return copy_matrix(rows, cols, size, A, lda, B, ldb, NULL);                                \
    }                                                                                              \
    EXPORT cublasStatus_t async_name(Int rows, Int cols, Int size, const void *A, Int lda,         \
                                     void *B, Int ldb, cudaStream_t stream) {                      \
        return copy_matrix(rows, cols, size, A, lda, B, ldb, &stream);                             \
    }

#define DEFINE_COPIES(suffix, Int)                                                                 \
    DEFINE_VECTOR(cublasSetVector##suffix, Int, x, device)                                         \
    DEFINE_VECTOR(cublasGetVector##suffix, Int, x, y)                                              \
    DEFINE_VECTOR_ASYNC(cublasSetVectorAsync##suffix, Int, host, device)                           \
    DEFINE_VECTOR_ASYNC(cublasGetVectorAsync##suffix, Int, device, host)                           \
    DEFINE_MATRIX(cublasSetMatrix##suffix, cublasSetMatrixAsync##suffix, Int)                      \
    DEFINE_MATRIX(cublasGetMatrix##suffix, cublasGetMatrixAsync##suffix, Int)

DEFINE_COPIES(, int)
DEFINE_COPIES(_64, int64_t)
