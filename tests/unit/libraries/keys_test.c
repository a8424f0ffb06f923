// A call is recalled by its key, so two calls that have one key must have one op.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <stdlib.h>

#include "tests/unit/libraries/rig.h"

enum {
    CHOICES = 24
};

typedef void Caller(const bool choices[CHOICES]);

static bool is_same_key(const OpKey *a, const OpKey *b) {
    return a->count == b->count && memcmp(a->words, b->words, a->count * sizeof *a->words) == 0;
}

// From seeded starts, each choice is changed alone, and back again.
static void expect_keys_to_tell_ops_apart(Caller *make_call) {
    unsigned seed = 7;
    int changed_ops = 0;
    for (int trial = 0; trial < 40; trial++) {
        bool choices[CHOICES];
        for (size_t i = 0; i < CHOICES; i++) {
            choices[i] = rand_r(&seed) % 2;
        }
        make_call(choices);
        OpKey key = rig.key;
        char *op = rig_op_text();
        cr_assert_leq(key.count, OP_KEY_WORDS);
        for (size_t i = 0; i < CHOICES; i++) {
            choices[i] = !choices[i];
            make_call(choices);
            char *other = rig_op_text();
            changed_ops += strcmp(op, other) != 0;
            cr_assert(strcmp(op, other) == 0 || !is_same_key(&key, &rig.key), "%s\n%s", op, other);
            free(other);
            choices[i] = !choices[i];
            make_call(choices);
            cr_assert(is_same_key(&key, &rig.key), "%s", op);
        }
        free(op);
    }
    cr_assert_gt(changed_ops, 0);
}

// Each takes the next choice.
#define EITHER(a, b) (*choices++ ? (a) : (b))

// The factors stay at one address, whatever their values.
static float factors[2][4];

static const bool *set_handle_and_factors(const bool *choices) {
    rig.pointer_mode = EITHER(true, false);
    rig.allows_tf32 = EITHER(true, false);
    for (size_t i = 0; i < 2; i++) {
        factors[i][0] = EITHER(0.0F, 2.0F);
        factors[i][3] = EITHER(0.0F, 2.0F); // of a complex double's imaginary part
    }
    return choices;
}

static void gemm(const bool *choices) {
    choices = set_handle_and_factors(choices);
    cublasOperation_t transa = EITHER(CUBLAS_OP_N, CUBLAS_OP_T);
    int m = EITHER(2, 3);
    int k = EITHER(4, 5);
    int lda = EITHER(8, 9);
    long long stride = EITHER(100, 100 + (1LL << 32));
    int batches = EITHER(1, 2);
    cudaDataType a_type = EITHER(CUDA_R_32F, CUDA_R_16F);
    cudaDataType c_type = EITHER(CUDA_R_32F, CUDA_C_64F);
    cublasComputeType_t compute = EITHER(CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_16F);
    void *a = on_device(EITHER(1024, 2048));
    void *c = on_device(EITHER(4096, 4096 + (1ULL << 32)));
    cublasGemmStridedBatchedEx(NULL, transa, CUBLAS_OP_N, m, 3, k, factors[0], a, a_type, lda, 100,
                               a, a_type, 8, 100, factors[1], c, c_type, 8, stride, batches,
                               compute, CUBLAS_GEMM_DEFAULT);
}

static void vectors(const bool *choices) {
    choices = set_handle_and_factors(choices);
    int64_t n = EITHER(5, 5 + (1LL << 32));
    int step = EITHER(1, -2);
    float *x = on_device(1024), *y = on_device(EITHER(2048, 4096));
    if (EITHER(true, false)) {
        cublasSrot_64(NULL, n, x, step, y, 1, factors[0], factors[1]);
    } else {
        cublasSaxpy_64(NULL, n, factors[0], x, step, y, 1);
    }
}

Test(keys, of_gemms_tell_ops_apart) {
    expect_keys_to_tell_ops_apart(gemm);
}

Test(keys, of_vector_routines_tell_ops_apart) {
    expect_keys_to_tell_ops_apart(vectors);
}

Test(keys, of_grouped_gemms_identify_nothing) {
    const int one[] = {1};
    const cublasOperation_t plain[] = {CUBLAS_OP_N};
    cublasSgemmGroupedBatched(NULL, plain, plain, one, one, one, factors[0], on_device(1024), one,
                              on_device(2048), one, factors[1], on_device(4096), one, 1, one);
    cr_assert(rig.op.output_count == 1 && rig.key.count > OP_KEY_WORDS);
}

#define SET(attribute, Type, value)                                                                \
    NVIDIA(cublasLtMatmulDescSetAttribute)                                                         \
    (&matmul, CUBLASLT_MATMUL_DESC_##attribute, &(Type){value}, sizeof(Type))

// The descriptors stay at one address too.
static void lt_matmul(const bool *choices) {
    static cublasLtMatmulDescOpaque_t matmul;
    static cublasLtMatrixLayoutOpaque_t a, d;
    choices = set_handle_and_factors(choices);
    NVIDIA(cublasLtMatmulDescInit_internal)(&matmul, sizeof matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    SET(POINTER_MODE, int32_t, rig.pointer_mode);
    SET(TRANSA, int32_t, EITHER(CUBLAS_OP_N, CUBLAS_OP_T));
    SET(EPILOGUE, uint32_t, EITHER(CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_BGRADB));
    SET(BIAS_POINTER, uint64_t, EITHER(5120, 6144));
    SET(EPILOGUE_AUX_POINTER, uint64_t, EITHER(7168, 8192));
    SET(A_SCALE_POINTER, uint64_t, EITHER(0, 64));
    SET(AMAX_D_POINTER, uint64_t, EITHER(0, 128));
    int rows = EITHER(2, 3);
    cudaDataType type = EITHER(CUDA_R_32F, CUDA_R_16BF);
    NVIDIA(cublasLtMatrixLayoutInit_internal)(&a, sizeof a, CUDA_R_16BF, rows, 4, 8);
    NVIDIA(cublasLtMatrixLayoutInit_internal)(&d, sizeof d, type, 2, 3, EITHER(8, 16));
    cublasLtMatmul(NULL, &matmul, factors[0], on_device(1024), &a, on_device(2048), &a, factors[1],
                   on_device(3072), &d, on_device(EITHER(3072, 4096)), &d, NULL, NULL, 0, NULL);
}

Test(keys, of_cublaslt_tell_ops_apart) {
    rig_load("libcublasLt.so");
    expect_keys_to_tell_ops_apart(lt_matmul);
}
