// The cuBLAS routines that the reference BLAS lacks, and the evidence that all of them give.
#include <cublas_v2.h>

#include "tests/unit/libraries/rig.h"

#define A on_device(1000)
#define B on_device(2000)
#define C on_device(3000)
#define N CUBLAS_OP_N
#define T CUBLAS_OP_T

static const float zero = 0, two = 2;

Test(blas, gemm_gives_its_shape_and_factors) {
    cublasSgemm(NULL, T, N, 2, 3, 4, &two, A, 5, B, 6, &zero, C, 7);
    cr_expect_str_eq(rig.op.name, "cublasSgemm");
    expect_inputs("A f32 1000 4x2/5; B f32 2000 4x3/6");
    expect_outputs("C f32 3000 2x3/7");
    expect_arguments("compute_type=CUBLAS_COMPUTE_32F transa=T transb=N m=2 n=3 k=4 alpha=2 lda=5 "
                     "ldb=6 beta=0 ldc=7");
}

Test(blas, factors_on_the_device_are_inputs_and_never_read) {
    rig.pointer_mode = CUBLAS_POINTER_MODE_DEVICE;
    rig.allows_tf32 = true;
    cublasSgemm(NULL, N, N, 2, 3, 4, on_device(8), A, 2, B, 4, on_device(12), C, 2);
    expect_inputs("A f32 1000 2x4; B f32 2000 4x3; C f32 3000 2x3; alpha f32 8 1; beta f32 12 1");
    expect_arguments("compute_type=CUBLAS_COMPUTE_32F_FAST_TF32 transa=N transb=N m=2 n=3 k=4 "
                     "lda=2 ldb=4 ldc=2");
}

Test(blas, compute_type_gives_the_factors_theirs) {
    const uint16_t half_three = 0x4200, half_zero = 0;
    cublasGemmStridedBatchedEx_64(NULL, N, T, 1LL << 32, 3, 4, &half_three, A, CUDA_R_16F,
                                  1LL << 32, 0, B, CUDA_R_16F, 3, -12, &half_zero, C, CUDA_R_16F,
                                  1LL << 32, 1LL << 33, 5, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT);
    expect_inputs("A f16 1000 4294967296x4; B f16 2000 3x4 *5-12");
    expect_outputs("C f16 3000 4294967296x3 *5+8589934592");
    expect_arguments("compute_type=CUBLAS_COMPUTE_16F transa=N transb=T m=4294967296 n=3 k=4 "
                     "alpha=3 lda=4294967296 strideA=0 ldb=3 strideB=-12 beta=0 ldc=4294967296 "
                     "strideC=8589934592 batches=5");
}

Test(blas, an_imaginary_factor_is_not_zero) {
    const cuComplex i = {0, 1};
    cublasCgeam(NULL, T, N, 2, 3, &i, A, 3, &(cuComplex){0, 0}, B, 2, C, 2);
    expect_inputs("A c32 1000 3x2");
    expect_outputs("C c32 3000 2x3");
    expect_arguments(
        "transa=T transb=N m=2 n=3 alpha=0 alpha_imaginary=1 lda=3 beta=0 ldb=2 ldc=2");
}

Test(blas, each_group_has_its_own_shape_and_factors) {
    const int m[] = {2, 3}, n[] = {4, 5}, k[] = {6, 7}, ld[] = {8, 9}, sizes[] = {2, 1};
    cublasSgemmGroupedBatched(NULL, (cublasOperation_t[]){N, T}, (cublasOperation_t[]){N, N}, m, n,
                              k, (float[]){1, 1}, A, ld, B, ld, (float[]){0, 1}, C, ld, 2, sizes);
    expect_inputs("A f32 1000 2x6/8 *2[]; B f32 2000 6x4/8 *2[]; A f32 1016 7x3/9 *1[]; "
                  "B f32 2016 7x5/9 *1[]; C f32 3016 3x5/9 *1[]");
    expect_outputs("C f32 3000 2x4/8 *2[]; C f32 3016 3x5/9 *1[]");
}

Test(blas, a_result_follows_the_pointer_mode) {
    cublasDznrm2(NULL, 3, A, 2, C);
    cr_expect(rig.returned_to_host);
    expect_inputs("x c64 1000 1x3/2");
    expect_outputs("result f64 3000 1");
    cublasSasum(NULL, 3, A, -1, C);
    expect_inputs("");
    rig.pointer_mode = CUBLAS_POINTER_MODE_DEVICE;
    cublasDotEx(NULL, 3, A, CUDA_R_16BF, -1, B, CUDA_R_16BF, 0, C, CUDA_R_16BF, CUDA_R_32F);
    cr_expect_not(rig.returned_to_host);
    expect_inputs("x bf16 1000 3; y bf16 2000 1");
    expect_outputs("result bf16 3000 1");
}

Test(blas, integers_are_no_output) {
    cublasIsamax(NULL, 3, A, 1, C);
    cr_expect(rig.returned_to_host && !op_may_write_floats(&rig.op));
    cublasCopyEx(NULL, 3, A, CUDA_R_32I, 1, C, CUDA_R_32I, 1);
    cr_expect_not(op_may_write_floats(&rig.op));
    cublasCopyEx(NULL, 3, A, 99, 1, C, 99, 1);
    cr_expect_not_null(rig.op.unchecked);
}

int cublasTSSgemvStridedBatched(void *, int, int, int, const float *, void *, int, long long,
                                void *, int, long long, const float *, void *, int, long long, int);

Test(blas, mixed_precision_has_a_type_for_each_operand) {
    cublasTSSgemvStridedBatched(NULL, T, 2, 3, &two, A, 2, 6, B, 1, 2, &zero, C, 2, 8, 4);
    expect_inputs("A bf16 1000 2x3 *4+6; x bf16 2000 2 *4+2");
    expect_outputs("y f32 3000 1x3/2 *4+8");
    cublasAxpyEx(NULL, 3, &two, CUDA_R_32F, A, CUDA_R_16F, 1, C, CUDA_R_16F, 1, CUDA_R_32F);
    expect_inputs("x f16 1000 3; y f16 3000 3");
    expect_arguments("n=3 alpha=2 incx=1 incy=1");
    cublasCherkEx(NULL, CUBLAS_FILL_MODE_UPPER, N, 2, 3, &two, A, CUDA_C_8I, 2, &zero, C,
                  CUDA_C_32F, 4);
    expect_inputs("");
    expect_outputs("C c32 3000 2x2/4 band 0,2");
}

Test(blas, triangles_and_diagonals) {
    cublasStrmm(NULL, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, N, CUBLAS_DIAG_UNIT, 2, 3, &two, A,
                3, B, 2, C, 4);
    expect_inputs("A f32 1000 3x3 band 3,-1; B f32 2000 2x3");
    expect_outputs("C f32 3000 2x3/4");
    expect_arguments("side=right uplo=lower trans=N diag=unit m=2 n=3 alpha=2 lda=3 ldb=2 ldc=4");
    cublasSdgmm(NULL, CUBLAS_SIDE_RIGHT, 2, 3, A, 2, B, -2, C, 2);
    expect_inputs("A f32 1000 2x3; x f32 2000 1x3/2");
    cublasDtpttr(NULL, CUBLAS_FILL_MODE_UPPER, 3, A, C, 4);
    expect_inputs("AP f64 1000 6");
    expect_outputs("A f64 3000 3x3/4 band 0,3");
    cublasDtrttp(NULL, CUBLAS_FILL_MODE_LOWER, 3, A, 4, C);
    expect_inputs("A f64 1000 3x3/4 band 3,0");
    expect_outputs("AP f64 3000 6");
}

Test(blas, batched_solvers) {
    cublasSgetrfBatched(NULL, 3, A, 4, NULL, NULL, 2);
    expect_outputs("A f32 1000 3x3/4 *2[]");
    cublasSmatinvBatched(NULL, 3, A, 4, C, 5, NULL, 2);
    expect_outputs("Ainv f32 3000 3x3/5 *2[]");
    cublasSgetrsBatched(NULL, N, 3, 2, A, 4, NULL, B, 5, NULL, 2);
    expect_outputs("B f32 2000 3x2/5 *2[]");
    cublasSgeqrfBatched(NULL, 3, 2, A, 4, B, NULL, 2);
    expect_outputs("A f32 1000 3x2/4 *2[]; Tau f32 2000 2 *2[]");
    cublasSgelsBatched(NULL, N, 3, 2, 4, A, 3, C, 5, NULL, NULL, 2);
    expect_outputs("A f32 1000 3x2 *2[]; C f32 3000 3x4/5 *2[]");
}

Test(blas, a_mode_of_a_later_version_is_unchecked) {
    const int later = 7;
    cublasSgemv(NULL, later, 2, 3, &two, A, 2, B, 1, &zero, C, 1);
    expect_unchecked(UNKNOWN_MODE);
    cublasSsyr(NULL, later, 2, &two, B, 1, A, 2);
    expect_unchecked(UNKNOWN_MODE);
    cublasSdgmm(NULL, later, 2, 3, A, 2, B, 1, C, 2);
    expect_unchecked(UNKNOWN_MODE);
    cublasStrmv(NULL, CUBLAS_FILL_MODE_LOWER, N, later, 2, A, 2, B, 1);
    expect_unchecked(UNKNOWN_MODE);
    rig.pointer_mode = later;
    cublasSscal(NULL, 2, on_device(8), A, 1);
    expect_unchecked(UNKNOWN_MODE);
}
