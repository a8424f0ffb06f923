// What each kernel does. Only the names of the two GEMM kernels contain "gemm".
#include "tests/sim/blas/cublas/kernels.h"

#include <math.h>
#include <stdlib.h>

static void run_groups(NativeDevice *device, const void *params) {
    const GroupedGemm *grouped = params;
    for (int64_t i = 0; i < grouped->count; i++) {
        gemm_run(device, &grouped->groups[i]);
    }
}

static Matrix block_of(Matrix matrix, int64_t row, int64_t column, int64_t rows, int64_t columns) {
    matrix.address +=
        (row * matrix.row_step + column * matrix.column_step) * element_bytes(matrix.type);
    matrix.rows = rows;
    matrix.columns = columns;
    return matrix;
}

// A column at a time, so that the other triangle is neither read nor written.
static void run_syrk(NativeDevice *device, const void *params) {
    const TriangleUpdate *update = params;
    const Gemm *whole = &update->gemm;
    for (int64_t column = 0; column < whole->d.columns; column++) {
        int64_t first = update->is_lower ? column : 0;
        int64_t rows = update->is_lower ? whole->d.rows - column : column + 1;
        Gemm part = *whole;
        part.a = block_of(whole->a, first, 0, rows, whole->a.columns);
        part.b = block_of(whole->b, 0, column, whole->b.rows, 1);
        part.c = part.d = block_of(whole->d, first, column, rows, 1);
        gemm_run(device, &part);
    }
}

static void run_combination(NativeDevice *device, const void *params) {
    const Combination *sum = params;
    Dense result = dense_new(sum->result.rows, sum->result.columns);
    gemm_add_term(device, &result, &sum->alpha, 1, &sum->a, 0);
    gemm_add_term(device, &result, &sum->beta, 1, &sum->b, 0);
    dense_store(device, &sum->result, 0, result);
}

static void reduce(NativeDevice *device, const Reduction *reduction,
                   double (*fold)(double, double)) {
    Dense vector = dense_load(device, &reduction->vector, 0);
    Dense result = dense_new(1, 1);
    for (int64_t i = 0; i < vector.rows; i++) {
        result.values->real = fold(result.values->real, vector.values[i].real);
    }
    free(vector.values);
    dense_store(device, &reduction->result, 0, result);
}

static double add_magnitude(double total, double value) {
    return total + fabs(value);
}

static void run_nrm2(NativeDevice *device, const void *params) {
    reduce(device, params, hypot);
}

static void run_asum(NativeDevice *device, const void *params) {
    reduce(device, params, add_magnitude);
}

static const NativeKernel kernels[] = {
    [KERNEL_GEMM] = {"sim_cublas_gemm", sizeof(Gemm), gemm_run},
    [KERNEL_GEMV] = {"sim_cublas_gemv", sizeof(Gemm), gemm_run},
    [KERNEL_DOT] = {"sim_cublas_dot", sizeof(Gemm), gemm_run},
    [KERNEL_GROUPED_GEMM] = {"sim_cublas_grouped_gemm", sizeof(GroupedGemm), run_groups},
    [KERNEL_SYRK] = {"sim_cublas_syrk", sizeof(TriangleUpdate), run_syrk},
    [KERNEL_GEAM] = {"sim_cublas_geam", sizeof(Combination), run_combination},
    [KERNEL_AXPY] = {"sim_cublas_axpy", sizeof(Combination), run_combination},
    [KERNEL_SCAL] = {"sim_cublas_scal", sizeof(Combination), run_combination},
    [KERNEL_COPY] = {"sim_cublas_copy", sizeof(Combination), run_combination},
    [KERNEL_NRM2] = {"sim_cublas_nrm2", sizeof(Reduction), run_nrm2},
    [KERNEL_ASUM] = {"sim_cublas_asum", sizeof(Reduction), run_asum},
};

_Static_assert(sizeof(GroupedGemm) <= 32764, "an sm_90 takes no more parameters than this");

const NativeCode launcher_code = {NATIVE_MAGIC, kernels, COUNT_OF(kernels)};

static bool is_capturing(CUstream stream) {
    CUstreamCaptureStatus status;
    return link_legacy.cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
           status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

// The manual says that a captured call may take its workspace so. Here every GEMM does.
static CUresult run_with_pooled_workspace(size_t kernel, void *params, CUstream stream) {
    const size_t bytes = 4096;
    CUdeviceptr workspace;
    TRY(link_legacy.cuMemAllocAsync(&workspace, bytes, stream));
    TRY(link_legacy.cuMemsetD8Async(workspace, 0, bytes, stream));
    TRY(launcher_run(kernel, params, stream));
    return link_legacy.cuMemFreeAsync(workspace, stream);
}

cublasStatus_t kernels_launch(const Handle *handle, Kernel kernel, void *params) {
    bool is_pooled =
        kernel == KERNEL_GEMM && !handle->has_workspace && is_capturing(handle->stream);
    return status_of_launch(
        (is_pooled ? run_with_pooled_workspace : launcher_run)(kernel, params, handle->stream));
}
