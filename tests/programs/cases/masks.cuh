// Attention with a causal mask, in the four usual ways, and a row that is masked in full.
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

#endif
