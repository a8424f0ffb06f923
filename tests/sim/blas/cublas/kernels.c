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
    [KERNEL_GEAM] = {"sim_cublas_geam", sizeof(Combination), run_combination},
    [KERNEL_AXPY] = {"sim_cublas_axpy", sizeof(Combination), run_combination},
    [KERNEL_SCAL] = {"sim_cublas_scal", sizeof(Combination), run_combination},
    [KERNEL_COPY] = {"sim_cublas_copy", sizeof(Combination), run_combination},
    [KERNEL_NRM2] = {"sim_cublas_nrm2", sizeof(Reduction), run_nrm2},
    [KERNEL_ASUM] = {"sim_cublas_asum", sizeof(Reduction), run_asum},
};

_Static_assert(sizeof(GroupedGemm) <= 32764, "an sm_90 takes no more parameters than this");

const NativeCode launcher_code = {NATIVE_MAGIC, kernels, COUNT_OF(kernels)};

cublasStatus_t kernels_launch(const Handle *handle, Kernel kernel, void *params) {
    return status_of_launch(launcher_run(kernel, params, handle->stream));
}
