// cuBLASLt's hooks, on descriptors that NVIDIA's own library made.
#include <cublasLt.h>

#include "tests/unit/libraries/rig.h"

static cublasLtMatmulDesc_t matmul;
static const float zero = 0, two = 2;

#define SET(attribute, Type, value)                                                                \
    cr_assert_eq(NVIDIA(cublasLtMatmulDescSetAttribute)(matmul, CUBLASLT_MATMUL_DESC_##attribute,  \
                                                        &(Type){value}, sizeof(Type)),             \
                 0)

static void create_matmul(void) {
    rig_load("libcublasLt.so");
    cr_assert_eq(NVIDIA(cublasLtMatmulDescCreate)(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F), 0);
}

TestSuite(lt, .init = create_matmul);

static cublasLtMatrixLayout_t layout(cudaDataType type, int rows, int columns, int leading) {
    cublasLtMatrixLayout_t made;
    cr_assert_eq(NVIDIA(cublasLtMatrixLayoutCreate)(&made, type, rows, columns, leading), 0);
    return made;
}

// D is 2 by 3, and k is 4.
static void multiply(cudaDataType from, const void *alpha, const void *beta) {
    SET(TRANSA, int32_t, CUBLAS_OP_T);
    cublasLtMatmul(NULL, matmul, alpha, on_device(1000), layout(from, 4, 2, 4), on_device(2000),
                   layout(from, 4, 3, 4), beta, on_device(3000), layout(CUDA_R_16BF, 2, 3, 2),
                   on_device(4000), layout(CUDA_R_16BF, 2, 3, 8), NULL, NULL, 0, NULL);
}

Test(lt, matmul_gives_its_shape_and_factors) {
    multiply(CUDA_R_16BF, &two, &zero);
    expect_inputs("A bf16 1000 4x2; B bf16 2000 4x3");
    expect_outputs("D bf16 4000 2x3/8");
    expect_arguments("compute_type=CUBLAS_COMPUTE_32F transa=T transb=N m=2 n=3 k=4 lda=4 ldb=4 "
                     "ldc=2 ldd=8 batches=1 alpha=2 beta=0 epilogue=DEFAULT");
}

Test(lt, factors_on_the_device_are_inputs_and_never_read) {
    SET(POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_DEVICE);
    multiply(CUDA_R_16BF, on_device(8), on_device(16));
    expect_inputs(
        "A bf16 1000 4x2; B bf16 2000 4x3; C bf16 3000 2x3; alpha f32 8 1; beta f32 16 1");
    SET(POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO);
    multiply(CUDA_R_16BF, on_device(8), on_device(16));
    expect_inputs("A bf16 1000 4x2; B bf16 2000 4x3; alpha f32 8 2");
    SET(POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
    multiply(CUDA_R_16BF, on_device(8), &two);
    expect_inputs("A bf16 1000 4x2; B bf16 2000 4x3; C bf16 3000 2x3; alpha f32 8 2");
}

Test(lt, each_epilogue_has_its_own_operands) {
    static const struct {
        cublasLtEpilogue_t epilogue;
        const char *inputs, *outputs;
    } cases[] = {
        {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, "bias bf16 5000 2",
         "D bf16 4000 2x3/8; aux bf16 6000 2x3/128"},
        {CUBLASLT_EPILOGUE_RELU_AUX, "", "D bf16 4000 2x3/8"},
        {CUBLASLT_EPILOGUE_DRELU_BGRAD, "", "D bf16 4000 2x3/8; bias bf16 5000 2"},
        {CUBLASLT_EPILOGUE_DGELU_BGRAD, "aux bf16 6000 2x3/128",
         "D bf16 4000 2x3/8; bias bf16 5000 2"},
        {CUBLASLT_EPILOGUE_BGRADB, "", "D bf16 4000 2x3/8; bias bf16 5000 3"},
    };
    SET(BIAS_POINTER, uint64_t, 5000);
    SET(EPILOGUE_AUX_POINTER, uint64_t, 6000);
    SET(EPILOGUE_AUX_LD, int64_t, 128);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        SET(EPILOGUE, uint32_t, cases[i].epilogue);
        multiply(CUDA_R_16BF, &zero, &zero);
        expect_inputs(cases[i].inputs);
        expect_outputs(cases[i].outputs);
        cr_expect_null(rig.op.unchecked);
    }
}

Test(lt, fp8_reads_scales_and_writes_maxima) {
    SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_GELU_AUX);
    SET(EPILOGUE_AUX_POINTER, uint64_t, 6000);
    SET(EPILOGUE_AUX_LD, int64_t, 16);
    SET(EPILOGUE_AUX_DATA_TYPE, int32_t, CUDA_R_8F_E4M3);
    SET(B_SCALE_POINTER, uint64_t, 16);
    SET(AMAX_D_POINTER, uint64_t, 32);
    SET(EPILOGUE_AUX_AMAX_POINTER, uint64_t, 48);
    multiply(CUDA_R_8F_E4M3, &two, &zero);
    expect_inputs("A e4m3 1000 4x2; B e4m3 2000 4x3; B_scale f32 16 1");
    expect_outputs("D bf16 4000 2x3/8; aux e4m3 6000 2x3/16; amax f32 32 1; aux_amax f32 48 1");
}

Test(lt, transform_is_scanned_unless_it_tiles_floats) {
    cublasLtMatrixTransformDesc_t transform;
    cr_assert_eq(NVIDIA(cublasLtMatrixTransformDescCreate)(&transform, CUDA_R_32F), 0);
    cublasLtMatrixLayout_t from = layout(CUDA_R_32F, 2, 3, 2), to = layout(CUDA_R_16F, 2, 3, 64);
    for (int32_t order = CUBLASLT_ORDER_ROW; order <= CUBLASLT_ORDER_COL32; order++) {
        NVIDIA(cublasLtMatrixLayoutSetAttribute)
        (to, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order);
        cublasLtMatrixTransform(NULL, transform, &two, on_device(1000), from, &zero, NULL, NULL,
                                on_device(3000), to, NULL);
        expect_inputs("A f32 1000 2x3");
        expect_outputs(order == CUBLASLT_ORDER_ROW ? "C f16 3000 3x2/64" : "");
        cr_expect_eq(rig.op.unchecked != NULL, order == CUBLASLT_ORDER_COL32);
    }
}

// NVIDIA's library checks a value only when it is used, so its descriptors can hold later ones.
Test(lt, a_mode_of_a_later_version_is_unchecked) {
    for (uint32_t bit = CUBLASLT_EPILOGUE_BGRADB << 1; bit; bit <<= 1) {
        SET(EPILOGUE, uint32_t, bit | CUBLASLT_EPILOGUE_BIAS);
        multiply(CUDA_R_16BF, &two, &zero);
        expect_unchecked(UNKNOWN_MODE);
    }
    SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_DEFAULT);
    SET(POINTER_MODE, int32_t, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST + 1);
    multiply(CUDA_R_16BF, on_device(8), on_device(16));
    expect_unchecked(UNKNOWN_MODE);
}

Test(lt, a_batch_mode_that_hides_the_shapes_is_unchecked) {
    enum {
        BATCH_MODE = 8,
        GROUPED = 2
    };
    cublasLtMatrixLayout_t empty = layout(CUDA_R_32F, 0, 0, 0);
    for (uint32_t mode = GROUPED; mode <= GROUPED + 1; mode++) {
        if (NVIDIA(cublasLtMatrixLayoutSetAttribute)(empty, (int)BATCH_MODE, &mode, sizeof mode)) {
            cr_skip_test("this cuBLASLt has no batch modes");
        }
        cublasLtMatmul(NULL, matmul, &two, on_device(1000), empty, on_device(2000), empty, &zero,
                       NULL, empty, on_device(4000), empty, NULL, NULL, 0, NULL);
        expect_unchecked(mode == GROUPED
                             ? "it is grouped, so the shapes of its outputs are on the device"
                             : "its output has a layout that firstnan does not know");
    }
}
