// The cuBLAS stand-in against the reference in tensor.c.
#include "tests/unit/simulator/tensor.h"

#include <complex.h>
#include <math.h>

static cublasHandle_t handle;

static void set_up(void) {
    collect_complaints();
    device_start();
    OK(cublasCreate(&handle));
}

TestSuite(cublas, .init = set_up);

typedef struct {
    cudaDataType scale, input, output;
    cublasComputeType_t compute;
} Types;

static const Types half_types = {CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F};
static const Types float_types = {CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F};
static const Types double_types = {CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F};
static const Types complex_types = {CUDA_C_32F, CUDA_C_32F, CUDA_C_32F, CUBLAS_COMPUTE_32F};
static const Types wide_complex_types = {CUDA_C_64F, CUDA_C_64F, CUDA_C_64F, CUBLAS_COMPUTE_64F};

// Its C already holds the expected values on the host.
typedef struct {
    cublasOperation_t transa, transb;
    int m, n, k;
    double alpha[2], beta[2]; // room for any type
    Tensor a, b, c;
} Problem;

static Problem random_problem(Types types, int batches) {
    Problem p = {random_below(3), random_below(3), 1 + random_below(9), 1 + random_below(9),
                 .k = 1 + random_below(9)};
    Value turn = types.scale == CUDA_C_32F || types.scale == CUDA_C_64F ? 1 + I : 1;
    Value alpha = (random_below(5) - 2) * turn;
    Value beta = (random_below(3) - 1) * turn;
    tensor_encode(types.scale, alpha, p.alpha);
    tensor_encode(types.scale, beta, p.beta);
    p.a = tensor_operand(types.input, p.transa, p.m, p.k, batches);
    p.b = tensor_operand(types.input, p.transb, p.k, p.n, batches);
    p.c = tensor_random(types.output, p.m, p.n, batches, 0);
    if (beta == 0) {
        tensor_poison(&p.c);
    }
    tensor_multiply(alpha, &p.a, p.transa, &p.b, p.transb, beta, &p.c);
    return p;
}

#define HEAD handle, p.transa, p.transb, p.m, p.n, p.k, (void *)p.alpha
#define ARGUMENTS(OPERAND) HEAD, OPERAND(p.a), OPERAND(p.b), (void *)p.beta, OPERAND(p.c)
#define PLAIN(t) (t).device, (t).leading
#define BATCHED(t) (t).pointers, (t).leading
#define STRIDED(t) (t).device, (t).leading, (t).stride
#define PLAIN_EX(t) (t).device, (t).type, (t).leading
#define BATCHED_EX(t) (t).pointers, (t).type, (t).leading
#define STRIDED_EX(t) (t).device, (t).type, (t).leading, (t).stride

// Checks a function and its _64 twin on seeded problems.
#define CHECK(function, types, batches, ...)                                                       \
    for (int round = 0; round < 12; round++) {                                                     \
        Problem p = random_problem(types, batches);                                                \
        OK(round % 2 ? function(__VA_ARGS__) : function##_64(__VA_ARGS__));                        \
        assert_tensor_matches(&p.c, #function);                                                    \
    }
#define CHECK_FAMILY(name, types)                                                                  \
    CHECK(name, types, 1, ARGUMENTS(PLAIN))                                                        \
    CHECK(name##Batched, types, 3, ARGUMENTS(BATCHED), 3)                                          \
    CHECK(name##StridedBatched, types, 3, ARGUMENTS(STRIDED), 3)

// cublas_api.h declares the half forms for C++ only.
#define DECLARE_HALF_FORMS(suffix, Int)                                                            \
    cublasStatus_t cublasHgemm##suffix(cublasHandle_t, cublasOperation_t, cublasOperation_t, Int,  \
                                       Int, Int, void *, void *, Int, void *, Int, void *, void *, \
                                       Int);                                                       \
    cublasStatus_t cublasHgemmBatched##suffix(cublasHandle_t, cublasOperation_t,                   \
                                              cublasOperation_t, Int, Int, Int, void *, void *,    \
                                              Int, void *, Int, void *, void *, Int, Int);         \
    cublasStatus_t cublasHgemmStridedBatched##suffix(                                              \
        cublasHandle_t, cublasOperation_t, cublasOperation_t, Int, Int, Int, void *, void *, Int,  \
        long long, void *, Int, long long, void *, void *, Int, long long, Int);
DECLARE_HALF_FORMS(, int)
DECLARE_HALF_FORMS(_64, int64_t)

Test(cublas, real_gemms_match_the_reference) {
    CHECK_FAMILY(cublasHgemm, half_types);
    CHECK_FAMILY(cublasSgemm, float_types);
    CHECK_FAMILY(cublasDgemm, double_types);
    CHECK(cublasSgemmEx, ((Types){CUDA_R_32F, CUDA_R_16F, CUDA_R_32F, 0}), 1, ARGUMENTS(PLAIN_EX));
}

Test(cublas, complex_gemms_match_the_reference) {
    CHECK_FAMILY(cublasCgemm, complex_types);
    CHECK_FAMILY(cublasCgemm3m, complex_types);
    CHECK_FAMILY(cublasZgemm, wide_complex_types);
    CHECK(cublasZgemm3m, wide_complex_types, 1, ARGUMENTS(PLAIN));
    CHECK(cublasCgemm3mEx, complex_types, 1, ARGUMENTS(PLAIN_EX));
    CHECK(cublasCgemmEx, ((Types){CUDA_C_32F, CUDA_C_8I, CUDA_C_32F, 0}), 1, ARGUMENTS(PLAIN_EX));
}

Test(cublas, mixed_gemms_match_the_reference) {
    const Types cases[] = {half_types,
                           float_types,
                           wide_complex_types,
                           {CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF, CUBLAS_COMPUTE_32F},
                           {CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F_PEDANTIC},
                           {CUDA_R_32F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_32F, CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32F},
                           {CUDA_R_32I, CUDA_R_8I, CUDA_R_32I, CUBLAS_COMPUTE_32I}};
    for (const Types *types = cases; types < cases + COUNT_OF(cases); types++) {
        CHECK(cublasGemmEx, *types, 1, ARGUMENTS(PLAIN_EX), types->compute, CUBLAS_GEMM_DEFAULT);
        CHECK(cublasGemmBatchedEx, *types, 2, ARGUMENTS(BATCHED_EX), 2, types->compute,
              CUBLAS_GEMM_DEFAULT);
        CHECK(cublasGemmStridedBatchedEx, *types, 2, ARGUMENTS(STRIDED_EX), 2, types->compute,
              CUBLAS_GEMM_DEFAULT);
    }
}

static void *joined_pointers(const Tensor *first, const Tensor *second) {
    size_t first_size = first->batches * sizeof(void *);
    size_t second_size = second->batches * sizeof(void *);
    CUdeviceptr joined = device_bytes(first_size + second_size);
    OK(cuMemcpyDtoD(joined, (uintptr_t)first->pointers, first_size));
    OK(cuMemcpyDtoD(joined + first_size, (uintptr_t)second->pointers, second_size));
    return (void *)joined;
}

Test(cublas, grouped_gemms_match_the_reference) {
    for (int round = 0; round < 12; round++) {
        Problem p = random_problem(double_types, 2);
        Problem q = random_problem(double_types, 3);
        OK(cublasDgemmGroupedBatched(
            handle, (cublasOperation_t[]){p.transa, q.transa},
            (cublasOperation_t[]){p.transb, q.transb}, (int[]){p.m, q.m}, (int[]){p.n, q.n},
            (int[]){p.k, q.k}, (double[]){p.alpha[0], q.alpha[0]}, joined_pointers(&p.a, &q.a),
            (int[]){p.a.leading, q.a.leading}, joined_pointers(&p.b, &q.b),
            (int[]){p.b.leading, q.b.leading}, (double[]){p.beta[0], q.beta[0]},
            joined_pointers(&p.c, &q.c), (int[]){p.c.leading, q.c.leading}, 2, (int[]){2, 3}));
        assert_tensor_matches(&p.c, "the first group");
        assert_tensor_matches(&q.c, "the second group");
    }
}

Test(cublas, bad_arguments_are_refused) {
    Problem good = random_problem(float_types, 1);
    Problem p = good;
    p.m = -1;
    GIVES(cublasSgemm(ARGUMENTS(PLAIN)), CUBLAS_STATUS_INVALID_VALUE);
    p = good;
    p.b.leading = p.b.rows - 1;
    GIVES(cublasSgemm(ARGUMENTS(PLAIN)), CUBLAS_STATUS_INVALID_VALUE);
    p = good;
    p.transa = CUBLAS_OP_CONJG;
    GIVES(cublasSgemm(ARGUMENTS(PLAIN)), CUBLAS_STATUS_INVALID_VALUE);
    p = good;
    GIVES(cublasGemmEx(ARGUMENTS(PLAIN_EX), CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT),
          CUBLAS_STATUS_NOT_SUPPORTED);
    GIVES(cublasSswap(handle, 0, NULL, 1, NULL, 1), CUBLAS_STATUS_NOT_SUPPORTED);
    assert_contains(complaints(), "cublasSswap_v2 is not simulated");
    handle = NULL;
    GIVES(cublasSgemm(ARGUMENTS(PLAIN)), CUBLAS_STATUS_NOT_INITIALIZED);
}

static const float one = 1;
static const float zero = 0;

Test(cublas, a_gemm_runs_in_stream_order_and_within_bounds) {
    float *values = NULL;
    OK(cuMemAllocHost((void **)&values, 3 * sizeof *values));
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    OK(cublasSetStream(handle, stream));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, values, values, 1, values, 1,
                   values + 1, values + 2, 1));
    OK(cuStreamSynchronize(NULL));
    values[0] = 3;
    OK(cuStreamSynchronize(stream));
    cr_assert_eq(values[2], 27);
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 1, 1, values, values, 2, values, 1,
                   values + 1, values + 2, 2));
    GIVES(cuStreamSynchronize(stream), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static unsigned stored_as(cudaDataType type, float value) {
    static const uint16_t ones[] = {[CUDA_R_16F] = 0x3c00, [CUDA_R_16BF] = 0x3f80};
    void *unit = upload(&ones[type], 2);
    CUdeviceptr result = device_bytes(4);
    OK(cublasSgemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &value, unit, type, 1, unit, type,
                     1, &zero, (void *)result, type, 1));
    return read_word(result);
}

Test(cublas, results_round_to_nearest_even_and_overflow) {
    cr_assert_eq(stored_as(CUDA_R_16F, 2049), 0x6800);
    cr_assert_eq(stored_as(CUDA_R_16F, 2051), 0x6802);
    cr_assert_eq(stored_as(CUDA_R_16F, 65519), 0x7bff);
    cr_assert_eq(stored_as(CUDA_R_16F, -65520), 0xfc00);
    cr_assert_eq(stored_as(CUDA_R_16F, 0x3p-25F), 0x0002);
    cr_assert_eq(stored_as(CUDA_R_16F, 0x1p-25F), 0x0000);
    cr_assert_eq(stored_as(CUDA_R_16BF, 257), 0x4380);
    cr_assert_eq(stored_as(CUDA_R_16BF, 0x1.ffp127F), 0x7f80);
    cr_assert_gt(stored_as(CUDA_R_16BF, NAN) & 0x7fff, 0x7f80);
}

Test(cublas, float_sums_overflow_as_floats_do) {
    float *a = upload((float[]){1e30F, -1e30F}, 8);
    float *b = upload((float[]){1e30F, 1e30F}, 8);
    float result = 0;
    OK(cublasSdot(handle, 2, a, 1, b, 1, &result));
    cr_assert(isnan(result));
}

static void assert_floats(const float *device, const float expected[4]) {
    float actual[4];
    OK(cublasGetVector(4, sizeof *actual, device, 1, actual, 1));
    cr_assert_arr_eq(actual, expected, sizeof actual, "got %g %g %g %g", actual[0], actual[1],
                     actual[2], actual[3]);
}

Test(cublas, vector_calls_give_worked_results) {
    const float two = 2;
    float *x = (float *)device_bytes(16);
    float *y = (float *)device_bytes(16);
    float result = 0;
    OK(cublasSetMatrix(2, 2, sizeof *x, (float[]){1, -2, 99, 3, 4}, 3, x, 2));
    OK(cublasScopy(handle, 4, x, -1, y, 1));
    assert_floats(y, (float[]){4, 3, -2, 1});
    OK(cublasSscal(handle, 2, &two, y, 2));
    OK(cublasSaxpy(handle, 4, &two, x, 1, y, 1));
    assert_floats(y, (float[]){10, -1, 2, 9});
    OK(cublasSdot(handle, 4, x, 1, y, 1, &result));
    cr_assert_eq(result, 54);
    OK(cublasSnrm2(handle, 2, x + 2, 1, &result));
    cr_assert_eq(result, 5);
    OK(cublasSasum(handle, 4, x, 1, &result));
    cr_assert_eq(result, 10);
    OK(cublasSgemv(handle, CUBLAS_OP_T, 2, 2, &one, x, 2, x + 2, 1, &two, y, 3));
    assert_floats(y, (float[]){15, -1, 2, 43});
    OK(cublasSgeam(handle, CUBLAS_OP_T, CUBLAS_OP_N, 2, 2, &one, x, 2, &two, x, 2, y, 2));
    assert_floats(y, (float[]){3, -1, 4, 12});
}
