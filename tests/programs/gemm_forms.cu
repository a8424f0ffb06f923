// Calls every form of GEMM once, and prints each one's name and its output's format.
//
// A and B are zeros, and C's padding is always NaN. With "garbage", all of C is NaN and beta is 0.
// With "one_nan", beta is 1 and the last element of C is NaN, so exactly that one comes out so.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <vector>

#include "inject/hooks/libraries/blas/signatures.h" // checks the hooks that only C++ has declarations for
#include "tests/programs/support.h"

constexpr int M = 24, N = 8, K = 16, LDC = 32, BATCHES = 3;
constexpr int STRIDE_C = LDC * N + 16;
constexpr cublasOperation_t PLAIN = CUBLAS_OP_N, TRANSPOSED = CUBLAS_OP_T;

static bool with_nan;
static cublasHandle_t handle;
static cudaStream_t stream;

template <typename T>
struct Problem {
    T *zeros, *c;
    T **zeros_array, **c_array;
    T alpha[2], beta[2]; // one for each group

    Problem(T one, T zero, int batches)
        : zeros(device_array<T>(size_t{M} * K * BATCHES)),
          c(device_array<T>(size_t{STRIDE_C} * BATCHES, 0xff)), zeros_array(pointers(zeros, 0)),
          c_array(pointers(c, STRIDE_C)), alpha{one, one}, beta{with_nan ? one : zero,
                                                                with_nan ? one : zero} {
        for (int column = 0; with_nan && column < N * batches; column++) {
            size_t rows = column == N * batches - 1 ? M - 1 : M;
            CHECK(cudaMemset(&c[column / N * STRIDE_C + column % N * LDC], 0, rows * sizeof(T)));
        }
        CHECK(cudaDeviceSynchronize());
    }

    ~Problem() {
        CHECK(cudaStreamSynchronize(stream));
        for (void *memory : std::vector<void *>{zeros, c, zeros_array, c_array}) {
            CHECK(cudaFree(memory));
        }
    }

    static T **pointers(T *first, size_t stride) {
        T *host[BATCHES] = {first, first + stride, first + 2 * stride};
        T **array = device_array<T *>(BATCHES);
        CHECK(cudaMemcpy(array, host, sizeof host, cudaMemcpyHostToDevice));
        return array;
    }
};

// Prints what the report must say: the op, the format and the index of the NaN.
#define RUN(function, T, dtype, batches, nan_batch, ...)                                           \
    {                                                                                              \
        Problem<T> p(T{1.0F}, T{0.0F}, batches);                                                   \
        CHECK(function(handle, __VA_ARGS__));                                                      \
        printf("%s %s %d\n", #function, dtype, ((nan_batch) + 1) * M * N - 1);                     \
    }
#define BOTH(function, T, dtype, batches, ...)                                                     \
    RUN(function, T, dtype, batches, (batches)-1, __VA_ARGS__)                                     \
    RUN(function##_64, T, dtype, batches, (batches)-1, __VA_ARGS__)

#define SHAPE TRANSPOSED, PLAIN, M, N, K
#define SINGLE(function, T, dtype)                                                                 \
    RUN(function, T, dtype, 1, 0, SHAPE, p.alpha, p.zeros, K, p.zeros, K, p.beta, p.c, LDC)        \
    RUN(function##_64, T, dtype, 1, 0, SHAPE, p.alpha, p.zeros, K, p.zeros, K, p.beta, p.c, LDC)
#define BATCHED(function, T, dtype)                                                                \
    BOTH(function##Batched, T, dtype, BATCHES, SHAPE, p.alpha, p.zeros_array, K, p.zeros_array, K, \
         p.beta, p.c_array, LDC, BATCHES)                                                          \
    BOTH(function##StridedBatched, T, dtype, BATCHES, SHAPE, p.alpha, p.zeros, K, 0, p.zeros, K,   \
         0, p.beta, p.c, LDC, STRIDE_C, BATCHES)

static void typed_forms() {
    SINGLE(cublasSgemm, float, "f32")
    SINGLE(cublasDgemm, double, "f64")
    SINGLE(cublasHgemm, __half, "f16")
    SINGLE(cublasCgemm, cuComplex, "c32")
    SINGLE(cublasZgemm, cuDoubleComplex, "c64")
    SINGLE(cublasCgemm3m, cuComplex, "c32")
    SINGLE(cublasZgemm3m, cuDoubleComplex, "c64")
    BATCHED(cublasSgemm, float, "f32")
    BATCHED(cublasDgemm, double, "f64")
    BATCHED(cublasHgemm, __half, "f16")
    BATCHED(cublasCgemm, cuComplex, "c32")
    BATCHED(cublasZgemm, cuDoubleComplex, "c64")
    BATCHED(cublasCgemm3m, cuComplex, "c32")
}

#define TYPED(a, c, type, alpha, beta) SHAPE, alpha, a, type, K, a, type, K, beta, c, type, LDC

static void mixed_forms() {
    const float one = 1, beta = with_nan ? 1 : 0;
    const cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
    const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
    BOTH(cublasSgemmEx, __half, "f16", 1, TYPED(p.zeros, p.c, CUDA_R_16F, &one, &beta))
    BOTH(cublasCgemmEx, cuComplex, "c32", 1, TYPED(p.zeros, p.c, CUDA_C_32F, p.alpha, p.beta))
    BOTH(cublasCgemm3mEx, cuComplex, "c32", 1, TYPED(p.zeros, p.c, CUDA_C_32F, p.alpha, p.beta))
    BOTH(cublasGemmEx, __half, "f16", 1, TYPED(p.zeros, p.c, CUDA_R_16F, &one, &beta), compute, any)
    BOTH(cublasGemmBatchedEx, double, "f64", BATCHES,
         TYPED((void **)p.zeros_array, (void **)p.c_array, CUDA_R_64F, p.alpha, p.beta), BATCHES,
         CUBLAS_COMPUTE_64F, any)
    BOTH(cublasGemmStridedBatchedEx, __half, "f16", BATCHES, SHAPE, &one, p.zeros, CUDA_R_16F, K, 0,
         p.zeros, CUDA_R_16F, K, 0, &beta, p.c, CUDA_R_16F, LDC, STRIDE_C, BATCHES, compute, any)
}

// Two groups, of one matrix and of two. The index counts from the start of the second.
#define GROUPED(function, Int, T, dtype, ...)                                                      \
    {                                                                                              \
        const cublasOperation_t op_a[] = {TRANSPOSED, TRANSPOSED}, op_b[] = {PLAIN, PLAIN};        \
        const Int m[] = {M, M}, n[] = {N, N}, k[] = {K, K}, ldc[] = {LDC, LDC}, sizes[] = {1, 2};  \
        RUN(function, T, dtype, BATCHES, 1, op_a, op_b, m, n, k, p.alpha, __VA_ARGS__)             \
    }
#define GROUP_OPERANDS p.zeros_array, k, p.zeros_array, k, p.beta, p.c_array, ldc, 2, sizes
#define TYPED_GROUP_OPERANDS                                                                       \
    (void **)p.zeros_array, CUDA_R_32F, k, (void **)p.zeros_array, CUDA_R_32F, k, p.beta,          \
        (void **)p.c_array, CUDA_R_32F, ldc, 2, sizes, CUBLAS_COMPUTE_32F

static void grouped_forms() {
    GROUPED(cublasSgemmGroupedBatched, int, float, "f32", GROUP_OPERANDS)
    GROUPED(cublasSgemmGroupedBatched_64, int64_t, float, "f32", GROUP_OPERANDS)
    GROUPED(cublasDgemmGroupedBatched, int, double, "f64", GROUP_OPERANDS)
    GROUPED(cublasDgemmGroupedBatched_64, int64_t, double, "f64", GROUP_OPERANDS)
#if CUBLAS_VERSION >= 120500
    GROUPED(cublasGemmGroupedBatchedEx, int, float, "f32", TYPED_GROUP_OPERANDS)
    GROUPED(cublasGemmGroupedBatchedEx_64, int64_t, float, "f32", TYPED_GROUP_OPERANDS)
#endif
}

template <typename T>
static void set(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute, T value) {
    CHECK(cublasLtMatrixLayoutSetAttribute(layout, attribute, &value, sizeof value));
}

// In row order the same memory holds the transposed matrix.
static cublasLtMatrixLayout_t layout(cublasLtOrder_t order, int run, int runs, int leading,
                                     int64_t stride) {
    cublasLtMatrixLayout_t made;
    bool by_rows = order == CUBLASLT_ORDER_ROW;
    CHECK(cublasLtMatrixLayoutCreate(&made, CUDA_R_32F, by_rows ? runs : run, by_rows ? run : runs,
                                     leading));
    set(made, CUBLASLT_MATRIX_LAYOUT_ORDER, int32_t{order});
    set(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, int32_t{BATCHES});
    set(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
    return made;
}

// Not inlined, so that each order is an operator of its own.
__attribute__((noinline)) static void lt_form(cublasLtOrder_t order) {
    Problem<float> p(1, 0, BATCHES);
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t matmul;
    CHECK(cublasLtCreate(&lt));
    CHECK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    cublasLtMatrixLayout_t tall = layout(order, M, K, M, 0), wide = layout(order, K, N, K, 0);
    cublasLtMatrixLayout_t c = layout(order, M, N, LDC, STRIDE_C);
    bool by_rows = order == CUBLASLT_ORDER_ROW;
    CHECK(cublasLtMatmul(lt, matmul, p.alpha, p.zeros, by_rows ? wide : tall, p.zeros,
                         by_rows ? tall : wide, p.beta, p.c, c, p.c, c, nullptr, nullptr, 0,
                         stream));
    printf("cublasLtMatmul f32 %d\n", BATCHES * M * N - 1);
}

static void all_forms() {
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));
    typed_forms();
    mixed_forms();
    grouped_forms();
    lt_form(CUBLASLT_ORDER_COL);
    lt_form(CUBLASLT_ORDER_ROW);
    CHECK(cublasDestroy(handle));
}

static void garbage() {
    all_forms();
}

static void one_nan() {
    with_nan = true;
    all_forms();
}

// 0 + -1 in every element, which as a float would be a NaN.
static void integers() {
    const int one = 1;
    int8_t *zeros = device_array<int8_t>(size_t{M} * K);
    int *c = device_array<int>(size_t{LDC} * N, 0xff);
    float *floats = device_array<float>(size_t{LDC} * K);
    const float zero = 0;
    CHECK(cublasCreate(&handle));
    CHECK(cublasGemmEx(handle, SHAPE, &one, zeros, CUDA_R_8I, K, zeros, CUDA_R_8I, K, &one, c,
                       CUDA_R_32I, LDC, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    CHECK(cublasSgemm(handle, SHAPE, &zero, floats, K, floats, K, &zero,
                      device_array<float>(size_t{LDC} * N), LDC));
}

// The sum of a row of A overflows, though no product with B's zeros does.
static void bias_gradient() {
    cublasLtHandle_t lt;
    cublasLtMatmulDesc_t matmul;
    cublasLtMatrixLayout_t a, b, d;
    const float one = 1, zero = 0;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BGRADA;
    float *bias = device_array<float>(M, 0xff), *out = device_array<float>(size_t{M} * N);
    CHECK(cublasLtCreate(&lt));
    CHECK(cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                         sizeof epilogue));
    CHECK(cublasLtMatmulDescSetAttribute(matmul, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                         sizeof bias));
    CHECK(cublasLtMatrixLayoutCreate(&a, CUDA_R_32F, M, K, M));
    CHECK(cublasLtMatrixLayoutCreate(&b, CUDA_R_32F, K, N, K));
    CHECK(cublasLtMatrixLayoutCreate(&d, CUDA_R_32F, M, N, M));
    CHECK(cublasLtMatmul(lt, matmul, &one, device_array<float>(size_t{M} * K, 0x7e), a,
                         device_array<float>(size_t{K} * N), b, &zero, out, d, out, d, nullptr,
                         nullptr, 0, nullptr));
}

// From the old cublas.h, which cannot be included beside the new.
#undef cublasSscal
extern "C" cublasStatus_t cublasInit();
extern "C" void cublasSscal(int n, float alpha, float *x, int incx);

static void call_without_hook() {
    CHECK(cublasInit());
    cublasSscal(M, 2, device_array<float>(M), 1);
}

static void wrong_leading_dimension() {
    const float one = 1;
    float *matrix = device_array<float>(size_t{LDC} * K);
    CHECK(cublasCreate(&handle));
    CHECK(cublasSgemm(handle, SHAPE, &one, matrix, K, matrix, K, &one, matrix, M - 1));
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(garbage),       SCENARIO(one_nan),           SCENARIO(integers),
        SCENARIO(bias_gradient), SCENARIO(call_without_hook), SCENARIO(wrong_leading_dimension)};
    return RUN_SCENARIO(scenarios, argc, argv);
}
