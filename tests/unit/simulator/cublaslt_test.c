// The cuBLASLt stand-in against the reference in tensor.c, and against NVIDIA's own descriptors.
#include "tests/unit/simulator/tensor.h"

#include <complex.h>
#include <cublasLt.h>
#include <dlfcn.h>
#include <math.h>

static cublasLtHandle_t handle;
static cublasLtMatmulDesc_t operation;

#define SET(name, Type, value)                                                                     \
    OK(cublasLtMatmulDescSetAttribute(operation, CUBLASLT_MATMUL_DESC_##name, &(Type){value},      \
                                      sizeof(Type)))
#define SET_LAYOUT(layout, name, Type, value)                                                      \
    OK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_##name, &(Type){value},     \
                                        sizeof(Type)))

static void set_up(void) {
    device_start();
    OK(cublasLtCreate(&handle));
    OK(cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F));
}

TestSuite(cublaslt, .init = set_up);

// In row order, the same memory is the tensor's transpose.
static cublasLtMatrixLayout_t layout_of(const Tensor *tensor, bool by_row) {
    cublasLtMatrixLayout_t layout = NULL;
    OK(cublasLtMatrixLayoutCreate(&layout, tensor->type, by_row ? tensor->columns : tensor->rows,
                                  by_row ? tensor->rows : tensor->columns, tensor->leading));
    SET_LAYOUT(layout, ORDER, int32_t, by_row ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    SET_LAYOUT(layout, BATCH_COUNT, int32_t, tensor->batches);
    SET_LAYOUT(layout, STRIDED_BATCH_OFFSET, int64_t, tensor->stride);
    return layout;
}

static cublasStatus_t multiply(const Tensor *a, const Tensor *b, float beta, const Tensor *c,
                               const Tensor *d, bool by_row) {
    const float alpha = 1;
    return cublasLtMatmul(handle, operation, &alpha, a->device, layout_of(a, by_row), b->device,
                          layout_of(b, by_row), &beta, c->device, layout_of(c, by_row), d->device,
                          layout_of(d, by_row), NULL, NULL, 0, NULL);
}

Test(cublaslt, both_orders_match_the_reference) {
    for (int round = 0; round < 40; round++) {
        cudaDataType type = round % 3 ? CUDA_R_16BF : CUDA_R_32F;
        bool by_row = round % 2;
        cublasOperation_t left = random_below(2);
        cublasOperation_t right = random_below(2);
        int depth = 1 + random_below(9);
        Tensor c =
            tensor_random(type, 1 + random_below(9), 1 + random_below(9), 1 + random_below(3), 0);
        Tensor d = tensor_random(type, c.rows, c.columns, c.batches, 0);
        Tensor a = tensor_operand(type, left, c.rows, depth, c.batches);
        Tensor b = tensor_operand(type, right, depth, c.columns, c.batches);
        // The transpose of a product is the product of the transposes, the other way round.
        SET(TRANSA, int32_t, by_row ? right : left);
        SET(TRANSB, int32_t, by_row ? left : right);
        OK(multiply(by_row ? &b : &a, by_row ? &a : &b, 2, &c, &d, by_row));
        assert_tensor_matches(&c, "C, which is only read");
        for (int i = 0; i < c.batches * c.rows * c.columns; i++) {
            int batch = i / c.rows / c.columns;
            int column = i / c.rows % c.columns;
            *tensor_at(&d, batch, i % c.rows, column) = *tensor_at(&c, batch, i % c.rows, column);
        }
        tensor_multiply(1, &a, left, &b, right, 2, &d);
        assert_tensor_matches(&d, "D");
    }
}

#if CUBLAS_VER_MAJOR >= 13
Test(cublaslt, batches_can_be_arrays_of_pointers) {
    Tensor a = tensor_random(CUDA_R_32F, 3, 3, 2, 0);
    Tensor d = tensor_random(CUDA_R_32F, 3, 3, 2, a.leading);
    cublasLtMatrixLayout_t layout = layout_of(&a, false);
    SET_LAYOUT(layout, STRIDED_BATCH_OFFSET, int64_t, 0);
    SET_LAYOUT(layout, BATCH_MODE, uint32_t, CUBLASLT_BATCH_MODE_POINTER_ARRAY);
    OK(cublasLtMatmul(handle, operation, &(float){1}, a.pointers, layout, a.pointers, layout,
                      &(float){0}, NULL, layout, d.pointers, layout, NULL, NULL, 0, NULL));
    tensor_multiply(1, &a, CUBLAS_OP_N, &a, CUBLAS_OP_N, 0, &d);
    assert_tensor_matches(&d, "D");
}
#endif

Test(cublaslt, fp8_is_scaled_saturates_and_needs_the_tn_form) {
    Tensor a = tensor_random(CUDA_R_8F_E4M3, 16, 16, 1, 16);
    Tensor b = tensor_random(CUDA_R_8F_E5M2, 16, 16, 1, 16);
    Tensor d = tensor_random(CUDA_R_16F, 16, 16, 1, 16);
    GIVES(multiply(&a, &b, 0, &d, &d, false), CUBLAS_STATUS_NOT_SUPPORTED);
    SET(TRANSA, int32_t, CUBLAS_OP_T);
    SET(A_SCALE_POINTER, void *, upload(&(float){2}, 4));
    SET(B_SCALE_POINTER, void *, upload(&(float){3}, 4));
    OK(multiply(&a, &b, 0, &d, &d, false));
    tensor_multiply(6, &a, CUBLAS_OP_T, &b, CUBLAS_OP_N, 0, &d);
    assert_tensor_matches(&d, "D");

    Tensor narrow = tensor_random(CUDA_R_8F_E4M3, 16, 16, 1, 16);
    Tensor amax = tensor_random(CUDA_R_32F, 1, 1, 1, 0);
    SET(D_SCALE_POINTER, void *, upload(&(float){1000}, 4));
    SET(AMAX_D_POINTER, void *, amax.device);
    OK(multiply(&a, &b, 0, &d, &narrow, false));
    amax.values[0] = 0;
    for (int i = 0; i < 16 * 16; i++) {
        narrow.values[i] = d.values[i] == 0 ? 0 : copysign(448, creal(d.values[i]));
        amax.values[0] = fmax(creal(amax.values[0]), cabs(d.values[i]));
    }
    assert_tensor_matches(&narrow, "the saturated D");
    assert_tensor_matches(&amax, "the largest magnitude");
}

enum {
    M = 11,
    N = 3,
    K = 2
};

static Tensor a, b, d, bias;

// Runs an epilogue on a fresh D, whose host values are left as the plain product.
static void run_epilogue(cublasLtEpilogue_t epilogue) {
    SET(EPILOGUE, uint32_t, epilogue);
    SET(BIAS_POINTER, void *, bias.device);
    d = tensor_random(CUDA_R_32F, M, N, 1, M);
    OK(multiply(&a, &b, 0, &d, &d, false));
    tensor_multiply(1, &a, CUBLAS_OP_N, &b, CUBLAS_OP_N, 0, &d);
}

static void make_operands(void *aux, int64_t aux_leading) {
    a = tensor_random(CUDA_R_32F, M, K, 1, M);
    b = tensor_random(CUDA_R_32F, K, N, 1, K);
    bias = tensor_random(CUDA_R_32F, M, 1, 1, M);
    SET(EPILOGUE_AUX_POINTER, void *, aux);
    SET(EPILOGUE_AUX_LD, int64_t, aux_leading);
}

Test(cublaslt, relus_mask_gates_its_gradient) {
    make_operands((void *)device_bytes((size_t)N * 16), 128);
    run_epilogue(CUBLASLT_EPILOGUE_RELU_AUX_BIAS);
    for (int i = 0; i < M * N; i++) {
        d.values[i] = fmax(creal(d.values[i] + bias.values[i % M]), 0);
    }
    assert_tensor_matches(&d, "ReLU");
    Tensor forward = d;
    run_epilogue(CUBLASLT_EPILOGUE_DRELU_BGRAD);
    for (int i = 0; i < M * N; i++) {
        d.values[i] *= forward.values[i] != 0;
        bias.values[i % M] = (i < M ? 0 : bias.values[i % M]) + d.values[i];
    }
    assert_tensor_matches(&d, "its gradient");
    assert_tensor_matches(&bias, "the bias's gradient");
}

static double exact_gelu(double x) {
    return x * (1 + erf(x / M_SQRT2)) / 2;
}

// The tolerances cover the tanh approximation that the manual specifies.
Test(cublaslt, gelu_saves_its_input_for_its_gradient) {
    Tensor aux = tensor_random(CUDA_R_32F, M, N, 1, 16);
    float actual[M * N];
    make_operands(aux.device, aux.leading);
    run_epilogue(CUBLASLT_EPILOGUE_GELU_AUX_BIAS);
    OK(cuMemcpyDtoH(actual, (uintptr_t)d.device, sizeof actual));
    for (int i = 0; i < M * N; i++) {
        Value input = *tensor_at(&aux, 0, i % M, i / M) = d.values[i] + bias.values[i % M];
        cr_assert_leq(fabs(actual[i] - exact_gelu(creal(input))), 1e-3);
    }
    assert_tensor_matches(&aux, "GELU's input");
    run_epilogue(CUBLASLT_EPILOGUE_DGELU);
    OK(cuMemcpyDtoH(actual, (uintptr_t)d.device, sizeof actual));
    for (int i = 0; i < M * N; i++) {
        double input = creal(*tensor_at(&aux, 0, i % M, i / M));
        double slope = (exact_gelu(input + 1e-5) - exact_gelu(input - 1e-5)) / 2e-5;
        cr_assert_leq(fabs(actual[i] - slope * creal(d.values[i])), 2e-3 * cabs(d.values[i]));
    }
}

Test(cublaslt, operands_can_be_summed_into_the_bias) {
    make_operands(NULL, 0);
    run_epilogue(CUBLASLT_EPILOGUE_BGRADA);
    for (int row = 0; row < M; row++) {
        bias.values[row] = *tensor_at(&a, 0, row, 0) + *tensor_at(&a, 0, row, 1);
    }
    assert_tensor_matches(&bias, "the sums of A");
    bias = tensor_random(CUDA_R_32F, N, 1, 1, N);
    run_epilogue(CUBLASLT_EPILOGUE_BGRADB);
    for (int column = 0; column < N; column++) {
        bias.values[column] = *tensor_at(&b, 0, 0, column) + *tensor_at(&b, 0, 1, column);
    }
    assert_tensor_matches(&bias, "the sums of B");
    assert_tensor_matches(&d, "D");
}

static int algorithms_for(const Tensor *left, const Tensor *right, cublasStatus_t expected) {
    cublasLtMatmulPreference_t preference = NULL;
    cublasLtMatmulHeuristicResult_t result;
    int count = -1;
    OK(cublasLtMatmulPreferenceCreate(&preference));
    GIVES(cublasLtMatmulAlgoGetHeuristic(handle, operation, layout_of(left, false),
                                         layout_of(right, false), layout_of(&d, false),
                                         layout_of(&d, false), preference, 1, &result, &count),
          expected);
    return count;
}

Test(cublaslt, mismatched_descriptors_are_refused) {
    make_operands(NULL, 12);
    run_epilogue(CUBLASLT_EPILOGUE_DEFAULT);
    cr_assert_eq(algorithms_for(&a, &b, CUBLAS_STATUS_SUCCESS), 1);
    cr_assert_eq(algorithms_for(&b, &a, CUBLAS_STATUS_INVALID_VALUE), 0);
    SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_GELU_AUX);
    cr_assert_eq(algorithms_for(&a, &b, CUBLAS_STATUS_INVALID_VALUE), 0);
    SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
    SET(BIAS_POINTER, void *, NULL);
    GIVES(multiply(&a, &b, 0, &d, &d, false), CUBLAS_STATUS_INVALID_VALUE);
}

typedef cublasStatus_t (*Getter)(void *, int, void *, size_t, size_t *);
typedef cublasStatus_t (*Setter)(void *, int, const void *, size_t);

// Logs how a library answers for an attribute, at every size, before and after it is set.
static const char *transcript(void *library, const char *kind, void *descriptor, int attribute) {
    Getter get = dlsym(library, text_format("cublasLt%sGetAttribute", kind));
    Setter set = dlsym(library, text_format("cublasLt%sSetAttribute", kind));
    Text text = {0};
    text_printf(&text, "%s %d:", kind, attribute);
    for (size_t size = 0; size <= sizeof(uint64_t); size++) {
        uint64_t before = 0;
        uint64_t after = 0;
        size_t written = 0;
        text_printf(&text, " %d", get(descriptor, attribute, &before, size, &written));
        text_printf(&text, "/%d", set(descriptor, attribute, &(uint64_t){1}, size));
        text_printf(&text, "/%d", get(descriptor, attribute, &after, size, NULL));
        text_printf(&text, "/%zu/%lx/%lx", written, before, after);
    }
    return text_finish(&text);
}

Test(descriptors, answer_as_nvidias_do) {
    void *libraries[] = {dlopen(NVIDIA_CUBLASLT, RTLD_LAZY), RTLD_DEFAULT};
    if (!libraries[0]) {
        cr_skip_test("%s", dlerror());
    }
    cr_assert_neq(dlsym(libraries[0], "cublasLtCreate"), (void *)cublasLtCreate);
    static const char *const kinds[] = {"MatrixLayout", "MatmulDesc", "MatmulPreference"};
    void *descriptors[2][3];
#define CALL(i, name, ...) OK(((__typeof__(&(name)))dlsym(libraries[i], #name))(__VA_ARGS__))
    for (int i = 0; i < 2; i++) {
        CALL(i, cublasLtMatrixLayoutCreate, (void *)&descriptors[i][0], CUDA_R_16BF, 3, 5, 7);
        CALL(i, cublasLtMatmulDescCreate, (void *)&descriptors[i][1], CUBLAS_COMPUTE_32F,
             CUDA_R_32F);
        CALL(i, cublasLtMatmulPreferenceCreate, (void *)&descriptors[i][2]);
    }
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        for (int attribute = 0; attribute <= CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE; attribute++) {
            // NVIDIA's answers for 16 too, which its header does not list.
            if (attribute != 16 &&
                (kind != 0 || attribute <= CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) &&
                (kind != 2 || attribute <= CUBLASLT_MATMUL_PREF_IMPL_MASK)) {
                assert_equal(
                    transcript(libraries[1], kinds[kind], descriptors[1][kind], attribute),
                    transcript(libraries[0], kinds[kind], descriptors[0][kind], attribute));
            }
        }
    }
}
