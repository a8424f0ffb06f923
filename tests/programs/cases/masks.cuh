// Attention with a causal mask, in the usual ways, and a row that is masked in full.
#ifndef FIRSTNAN_TESTS_PROGRAMS_CASES_MASKS_CUH
#define FIRSTNAN_TESTS_PROGRAMS_CASES_MASKS_CUH

#include "tests/programs/cases/common.cuh"

__host__ __device__ static bool is_hidden(int index, int empty_row) {
    return index % SIDE > index / SIDE || index / SIDE == empty_row;
}

__global__ void mask_with_inf(float *masked, const float *scores, int empty_row) {
    int i = static_cast<int>(threadIdx.x);
    masked[i] = is_hidden(i, empty_row) ? -INFINITY : scores[i] * 0.35F;
}

__global__ void mask_in_half(half *masked, const float *scores, int empty_row) {
    int i = static_cast<int>(threadIdx.x);
    masked[i] = __float2half(scores[i] * 0.35F + (is_hidden(i, empty_row) ? -1e9F : 0));
}

template <typename T>
__global__ void add_mask(T *masked, const float *scores, const T *mask) {
    unsigned i = threadIdx.x;
    masked[i] = static_cast<T>(scores[i] * 0.35F + static_cast<float>(mask[i]));
}

static void mask_on_device(float *masked, const float *scores, int empty_row) {
    mask_with_inf<<<1, AREA>>>(masked, scores, empty_row);
}

static void mask_on_device(half *masked, const float *scores, int empty_row) {
    mask_in_half<<<1, AREA>>>(masked, scores, empty_row);
}

template <typename T>
static void attend(bool is_uploaded, float mask_value) {
    float *keys = array_of<float>(AREA, 0.5F), *scores = unfilled_array<float>(AREA);
    float *weights = unfilled_array<float>(AREA), *mixed = unfilled_array<float>(AREA);
    T *mask = unfilled_array<T>(AREA), *masked = unfilled_array<T>(AREA);
    for (int step = 1; step <= 30; step++) {
        int empty_row = is_faulty(step) ? 5 : -1;
        multiply(scores, keys, keys);
        if (is_uploaded) {
            upload(mask, AREA, [=](int i) { return is_hidden(i, empty_row) ? mask_value : 0; });
            add_mask<<<1, AREA>>>(masked, scores, mask);
        } else {
            mask_on_device(masked, scores, empty_row);
        }
        softmax<<<1, SIDE>>>(weights, masked, SIDE);
        multiply(mixed, keys, weights);
        print_loss(mixed);
    }
}

static void attention() {
    bool is_uploaded = strstr(variant, "uploaded") != nullptr;
    if (strstr(variant, "half")) {
        attend<half>(is_uploaded, -1e9F);
    } else {
        attend<float>(is_uploaded, -INFINITY);
    }
}

__global__ void mask_by_flags(half *masked, const float *scores, const float *keep) {
    unsigned i = threadIdx.x;
    masked[i] = __float2half(scores[i] + (1 - keep[i]) * -1e9F);
}

__global__ void add_wide_mask(half *masked, const float *scores, const float *mask) {
    unsigned i = threadIdx.x;
    masked[i] = __float2half(scores[i] + mask[i]);
}

// The mask is finite in memory, and becomes -Inf only in half.
static void narrowed_mask() {
    float *scores = array_of<float>(AREA, 0.5F), *mask = unfilled_array<float>(AREA);
    float *weights = unfilled_array<float>(AREA);
    half *masked = unfilled_array<half>(AREA);
    for (int step = 1; step <= 30; step++) {
        int empty_row = is_faulty(step) ? 5 : -1;
        if (is_variant("flags")) {
            upload(mask, AREA, [=](int i) { return !is_hidden(i, empty_row); });
            mask_by_flags<<<1, AREA>>>(masked, scores, mask);
        } else if (is_variant("gradient")) { // no mask, though it ends at 0 too
            upload(mask, AREA, [](int i) { return i % SIDE == 1 ? -0x1p30F / 0.3F : 0; });
            add_wide_mask<<<1, AREA>>>(masked, scores, mask);
        } else {
            bool sinks = is_variant("sinking") && step >= FAULTY_STEP;
            upload(scores, AREA, [=](int i) { return sinks && i == 9 ? -1e6F : 0.5F; });
            upload(mask, AREA, [=](int i) { return is_hidden(i, empty_row) ? -1e9F : 0; });
            add_wide_mask<<<1, AREA>>>(masked, scores, mask);
        }
        softmax<<<1, SIDE>>>(weights, masked, SIDE);
        print_loss(weights);
    }
}

// The GEMM adds the scores onto what was uploaded: a mask, or a bias with an Inf in it.
static void added_in_place() {
    const float one = 1, mask_value = is_variant("bias") ? 0 : -INFINITY;
    float *keys = array_of<float>(AREA, 0.5F), *scores = unfilled_array<float>(AREA);
    float *weights = unfilled_array<float>(AREA);
    for (int step = 1; step <= 30; step++) {
        upload(scores, AREA, [=](int i) {
            return is_faulty(step) && i == 9 ? INFINITY : is_hidden(i, -1) ? mask_value : 0;
        });
        CHECK(cublasSgemm(blas(), CUBLAS_OP_T, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, keys, SIDE,
                          keys, SIDE, &one, scores, SIDE));
        softmax<<<1, SIDE>>>(weights, scores, SIDE);
        print_loss(weights);
    }
}

// No product is near the limit of half, but the sums of one column are beyond it.
static void long_sum_in_place() {
    constexpr int TERMS = 512;
    const float one = 1;
    half *row = unfilled_array<half>(TERMS), *columns = unfilled_array<half>(size_t{2} * TERMS);
    for (int first = 0; first < TERMS; first += AREA) {
        upload(row + first, AREA, [](int) { return -16.F; });
        upload(columns + first, AREA, [](int) { return 16.F; });
        upload(columns + TERMS + first, AREA, [](int) { return 0.F; });
    }
    half *sums = array_of<half>(2, 1);
    CHECK(cublasGemmEx(blas(), CUBLAS_OP_N, CUBLAS_OP_N, 1, 2, TERMS, &one, row, CUDA_R_16F, 1,
                       columns, CUDA_R_16F, TERMS, &one, sums, CUDA_R_16F, 1, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
    download(sums);
}

#endif
