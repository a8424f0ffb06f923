// Creates descriptors and gets and sets their attributes. As in NVIDIA's library, this needs no
// driver, a buffer must have exactly the attribute's size, and values are checked only on use.
#include "tests/sim/blas/lt/descriptor.h"

#include "tests/sim/blas/status.h"
#include "tests/sim/common/support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint32_t search_mode, reduction_schemes;
    uint32_t alignments[4];
    float max_waves;
    uint64_t max_workspace, implementations;
} Preference;

typedef struct {
    size_t offset;
    size_t size; // 0 where there is no such attribute
} Field;

#define FIELD(Type, member)                                                                        \
    { offsetof(Type, member), sizeof(((Type *)NULL)->member) }
#define LAYOUT(name, member) [CUBLASLT_MATRIX_LAYOUT_##name] = FIELD(Layout, member)
#define OPERATION(name, member) [CUBLASLT_MATMUL_DESC_##name] = FIELD(Operation, member)
#define PREFERENCE(name, member) [CUBLASLT_MATMUL_PREF_##name] = FIELD(Preference, member)

static const Field layout_fields[] = {
    LAYOUT(TYPE, type),
    LAYOUT(ORDER, order),
    LAYOUT(ROWS, rows),
    LAYOUT(COLS, columns),
    LAYOUT(LD, leading),
    LAYOUT(BATCH_COUNT, batches),
    LAYOUT(STRIDED_BATCH_OFFSET, batch_stride),
    LAYOUT(PLANE_OFFSET, plane_offset),
    [LAYOUT_BATCH_MODE] = FIELD(Layout, batch_mode),
};

static const Field operation_fields[] = {
    OPERATION(COMPUTE_TYPE, compute),
    OPERATION(SCALE_TYPE, scale_type),
    OPERATION(POINTER_MODE, pointer_mode),
    OPERATION(TRANSA, transa),
    OPERATION(TRANSB, transb),
    OPERATION(TRANSC, transc),
    OPERATION(FILL_MODE, fill_mode),
    OPERATION(EPILOGUE, epilogue),
    OPERATION(BIAS_POINTER, bias),
    OPERATION(BIAS_BATCH_STRIDE, bias_stride),
    OPERATION(BIAS_DATA_TYPE, bias_type),
    OPERATION(EPILOGUE_AUX_POINTER, aux),
    OPERATION(EPILOGUE_AUX_LD, aux_leading),
    OPERATION(EPILOGUE_AUX_BATCH_STRIDE, aux_stride),
    OPERATION(EPILOGUE_AUX_DATA_TYPE, aux_type),
    OPERATION(EPILOGUE_AUX_SCALE_POINTER, aux_scale),
    OPERATION(EPILOGUE_AUX_AMAX_POINTER, aux_amax),
    OPERATION(ALPHA_VECTOR_BATCH_STRIDE, alpha_stride),
    OPERATION(SM_COUNT_TARGET, sm_count_target),
    OPERATION(A_SCALE_POINTER, a_scale),
    OPERATION(B_SCALE_POINTER, b_scale),
    OPERATION(C_SCALE_POINTER, c_scale),
    OPERATION(D_SCALE_POINTER, d_scale),
    OPERATION(AMAX_D_POINTER, d_amax),
    OPERATION(FAST_ACCUM, fast_accumulation),
#ifdef HAVE_CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE
    OPERATION(A_SCALE_MODE, scale_modes[0]),
    OPERATION(B_SCALE_MODE, scale_modes[1]),
    OPERATION(C_SCALE_MODE, scale_modes[2]),
    OPERATION(D_SCALE_MODE, scale_modes[3]),
    OPERATION(EPILOGUE_AUX_SCALE_MODE, scale_modes[4]),
    OPERATION(D_OUT_SCALE_MODE, scale_modes[5]),
    OPERATION(D_OUT_SCALE_POINTER, d_out_scale),
#endif
#ifdef HAVE_CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR
    OPERATION(EMULATION_DESCRIPTOR, emulation),
#endif
};

static const Field preference_fields[] = {
    PREFERENCE(SEARCH_MODE, search_mode),
    PREFERENCE(MAX_WORKSPACE_BYTES, max_workspace),
    PREFERENCE(REDUCTION_SCHEME_MASK, reduction_schemes),
    PREFERENCE(MIN_ALIGNMENT_A_BYTES, alignments[0]),
    PREFERENCE(MIN_ALIGNMENT_B_BYTES, alignments[1]),
    PREFERENCE(MIN_ALIGNMENT_C_BYTES, alignments[2]),
    PREFERENCE(MIN_ALIGNMENT_D_BYTES, alignments[3]),
    PREFERENCE(MAX_WAVES_COUNT, max_waves),
    PREFERENCE(IMPL_MASK, implementations),
};

static cublasStatus_t get_field(const void *descriptor, Field field, void *buffer, size_t size,
                                size_t *written) {
    if (!descriptor || !field.size || (size ? !buffer || size != field.size : !written)) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    if (size) {
        memcpy(buffer, (const char *)descriptor + field.offset, size);
    }
    if (written) {
        *written = field.size;
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t set_field(void *descriptor, Field field, const void *buffer, size_t size) {
    if (!descriptor || !buffer || !size || size != field.size) {
        return CUBLAS_STATUS_INVALID_VALUE;
    }
    memcpy((char *)descriptor + field.offset, buffer, size);
    return CUBLAS_STATUS_SUCCESS;
}

#define FIELD_OF(fields, attribute)                                                                \
    ((attribute) < COUNT_OF(fields) ? (fields)[attribute] : (Field){0})

#define DEFINE_ACCESS(name, descriptor, Attribute, fields)                                         \
    EXPORT cublasStatus_t name##GetAttribute(name##_t descriptor, Attribute attribute,             \
                                             void *buffer, size_t size, size_t *written) {         \
        return get_field(descriptor, FIELD_OF(fields, attribute), buffer, size, written);          \
    }                                                                                              \
    EXPORT cublasStatus_t name##SetAttribute(name##_t descriptor, Attribute attribute,             \
                                             const void *buffer, size_t size) {                    \
        return set_field(descriptor, FIELD_OF(fields, attribute), buffer, size);                   \
    }                                                                                              \
    EXPORT cublasStatus_t name##Destroy(name##_t descriptor) {                                     \
        free(descriptor);                                                                          \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

DEFINE_ACCESS(cublasLtMatrixLayout, layout, cublasLtMatrixLayoutAttribute_t, layout_fields)
DEFINE_ACCESS(cublasLtMatmulDesc, desc, cublasLtMatmulDescAttributes_t, operation_fields)
DEFINE_ACCESS(cublasLtMatmulPreference, pref, cublasLtMatmulPreferenceAttributes_t,
              preference_fields)

static cublasStatus_t initialise(void *descriptor, size_t room, const void *contents, size_t size) {
    if (!descriptor || room < size) {
        return descriptor ? CUBLAS_STATUS_ALLOC_FAILED : CUBLAS_STATUS_INVALID_VALUE;
    }
    memcpy(descriptor, contents, size);
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, size_t size,
                                                        cudaDataType type, uint64_t rows,
                                                        uint64_t cols, int64_t ld) {
    Layout contents = {type, CUBLASLT_ORDER_COL, (int64_t)rows, (int64_t)cols, ld, .batches = 1};
    return initialise(layout, size, &contents, sizeof contents);
}

EXPORT cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t desc, size_t size,
                                                      cublasComputeType_t compute,
                                                      cudaDataType_t scale) {
    Operation contents = {.compute = compute,
                          .scale_type = scale,
                          .fill_mode = CUBLAS_FILL_MODE_FULL,
                          .epilogue = CUBLASLT_EPILOGUE_DEFAULT,
                          .bias_type = -1,
                          .aux_type = -1};
    return initialise(desc, size, &contents, sizeof contents);
}

EXPORT cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref,
                                                            size_t size) {
    Preference contents = {.reduction_schemes = CUBLASLT_REDUCTION_SCHEME_MASK,
                           .alignments = {256, 256, 256, 256},
                           .implementations = UINT64_MAX};
    return initialise(pref, size, &contents, sizeof contents);
}

// Gives what is to be initialised: NULL when there is nowhere to put it.
#define ALLOCATE(where) ((where) ? *(where) = sim_alloc(sizeof **(where)) : NULL)

EXPORT cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                                 uint64_t rows, uint64_t cols, int64_t ld) {
    return cublasLtMatrixLayoutInit(ALLOCATE(layout), type, rows, cols, ld);
}

// From cuBLAS 13.1 on. Its own rows, columns and leading dimension read as 0.
cublasStatus_t cublasLtGroupedMatrixLayoutCreate(cublasLtMatrixLayout_t *layout, cudaDataType type,
                                                 int count, const void *rows, const void *columns,
                                                 const void *leading);

EXPORT cublasStatus_t cublasLtGroupedMatrixLayoutCreate(cublasLtMatrixLayout_t *layout,
                                                        cudaDataType type, int count,
                                                        const void *rows, const void *columns,
                                                        const void *leading) {
    TRY(status_require(layout && rows && columns && leading));
    Layout *made = sim_alloc(sizeof(Layout) + sizeof(GroupShapes));
    GroupShapes *shapes = (GroupShapes *)(made + 1);
    *shapes = (GroupShapes){.rows = rows, .columns = columns, .leading = leading};
    *made = (Layout){.type = type, .batches = count, .batch_mode = BATCH_GROUPED, .groups = shapes};
    *layout = (cublasLtMatrixLayout_t)made;
    return CUBLAS_STATUS_SUCCESS;
}

EXPORT cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t *desc,
                                               cublasComputeType_t compute, cudaDataType_t scale) {
    return cublasLtMatmulDescInit(ALLOCATE(desc), compute, scale);
}

EXPORT cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t *pref) {
    return cublasLtMatmulPreferenceInit(ALLOCATE(pref));
}
