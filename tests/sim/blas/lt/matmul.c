// cublasLtMatmul, its heuristic and the library's handle. Like NVIDIA's, this library looks up its
// launch and module calls with dlsym, beside the table of its embedded runtime.
#include "tests/sim/common/launcher.h"

#include "tests/sim/blas/lt/plan.h"
#include "tests/sim/blas/status.h"
#include "tests/sim/common/support.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    unsigned long long context_id;
    CUfunction function;
} Loaded;

static struct {
    PFN_cuCtxGetId_v12000 context_id;
    PFN_cuModuleLoadData_v2000 load;
    PFN_cuModuleGetFunction_v2000 find;
    PFN_cuLaunchKernelEx_v11060 launch;
} direct;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST(Loaded) loaded;

static void look_up_direct_calls(void) {
    direct.context_id = link_symbol("cuCtxGetId");
    direct.load = link_symbol("cuModuleLoadData");
    direct.find = link_symbol("cuModuleGetFunction");
    direct.launch = link_symbol("cuLaunchKernelEx");
}

static CUresult enter_context(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(link_enter_context());
    pthread_once(&once, look_up_direct_calls);
    return CUDA_SUCCESS;
}

static CUresult find_or_load(CUfunction *function) {
    unsigned long long id = 0;
    TRY(direct.context_id(NULL, &id));
    for (size_t i = 0; i < loaded.count; i++) {
        if (loaded.items[i].context_id == id) {
            *function = loaded.items[i].function;
            return CUDA_SUCCESS;
        }
    }
    CUmodule module = NULL;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    link_legacy.cuThreadExchangeStreamCaptureMode(&mode);
    CUresult result = direct.load(&module, launcher_fatbin());
    link_legacy.cuThreadExchangeStreamCaptureMode(&mode);
    TRY(result);
    TRY(direct.find(function, module, launcher_code.kernels->name));
    LIST_PUSH(&loaded, ((Loaded){id, *function}));
    return CUDA_SUCCESS;
}

static CUresult launch(Matmul *matmul, CUstream stream) {
    TRY(enter_context());
    CUfunction function = NULL;
    pthread_mutex_lock(&mutex);
    CUresult result = find_or_load(&function);
    pthread_mutex_unlock(&mutex);
    TRY(result);
    CUlaunchConfig config = {1, 1, 1, LAUNCHER_BLOCK_THREADS, 1, 1, .hStream = stream};
    return direct.launch(&config, function, (void *[]){matmul}, NULL);
}

// It holds nothing, which is also why a cuBLAS handle can be passed in its place.
EXPORT cublasStatus_t cublasLtCreate(cublasLtHandle_t *handle) {
    if (!handle || enter_context() != CUDA_SUCCESS) {
        return CUBLAS_STATUS_NOT_INITIALIZED;
    }
    *handle = sim_alloc(1);
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) {
    free(handle);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t plan(cublasLtHandle_t handle, const void *operation, const void *a,
                           const void *b, const void *c, const void *d, Matmul *matmul) {
    return handle ? plan_matmul(operation, a, b, c, d, matmul) : CUBLAS_STATUS_NOT_INITIALIZED;
}

static cublasStatus_t take_factors(const Operation *operation, const void *alpha, const void *beta,
                                   Gemm *gemm) {
    cublasLtPointerMode_t mode = operation->pointer_mode;
    bool has_beta = mode != CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO;
    TRY(status_require(alpha && (beta || !has_beta)));
    gemm->alpha = matrix_factor(alpha, gemm->scale_type, mode != CUBLASLT_POINTER_MODE_HOST);
    if (has_beta) {
        gemm->beta = matrix_factor(beta, gemm->scale_type,
                                   mode == CUBLASLT_POINTER_MODE_DEVICE ||
                                       mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR);
    }
    if (mode >= CUBLASLT_POINTER_MODE_DEVICE_VECTOR) {
        gemm->alpha.on_device.rows = gemm->beta.on_device.rows = gemm->d.rows;
        gemm->alpha.on_device.batch_step = operation->alpha_stride;
    }
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmul(cublasLtHandle_t handle, cublasLtMatmulDesc_t desc,
                                     const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                                     const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                                     const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                                     cublasLtMatrixLayout_t Ddesc,
                                     const cublasLtMatmulAlgo_t *algo UNUSED, void *workspace,
                                     size_t workspaceSize, cudaStream_t stream) {
    Matmul matmul;
    TRY(plan(handle, desc, Adesc, Bdesc, Cdesc, Ddesc, &matmul));
    TRY(take_factors((const Operation *)desc, alpha, beta, &matmul.gemm));
    TRY(status_require(A && B && D && (workspace || !workspaceSize) &&
                       (matmul.bias.address || !matmul.bias.rows) &&
                       (matmul.aux.address || !matmul.aux.rows)));
    matmul.gemm.a.address = (uintptr_t)A;
    matmul.gemm.b.address = (uintptr_t)B;
    matmul.gemm.c.address = (uintptr_t)C;
    matmul.gemm.d.address = (uintptr_t)D;
    return status_of_launch(launch(&matmul, stream));
}

// There is one algorithm, and it needs no workspace.
EXPORT cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t handle, cublasLtMatmulDesc_t desc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requested,
    cublasLtMatmulHeuristicResult_t resultsArray[], int *count) {
    if (!preference || requested < 1 || !resultsArray || !count) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    *count = 0;
    Matmul matmul;
    TRY(plan(handle, desc, Adesc, Bdesc, Cdesc, Ddesc, &matmul));
    resultsArray[(*count)++] = (cublasLtMatmulHeuristicResult_t){.wavesCount = 1};
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT size_t cublasLtGetVersion(void) {
    return CUBLAS_VERSION;
}

EXPORT size_t cublasLtGetCudartVersion(void) {
    return CUDA_VERSION;
}

EXPORT cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value) {
    return status_version_part(type, value);
}

EXPORT const char *cublasLtGetStatusName(cublasStatus_t status) {
    return status_name(status);
}

EXPORT const char *cublasLtGetStatusString(cublasStatus_t status) {
    return status_text(status);
}
