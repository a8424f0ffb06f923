// The float formats that firstnan knows, for device and host code alike.
//
// Everything rests on one fact: with the sign bit cleared, bit patterns sort as magnitudes do, and
// Inf and NaN sort above every finite value. One integer maximum therefore gives a tensor's
// magnitude and says whether it is finite.
#ifndef FIRSTNAN_KERNELS_FORMATS_H
#define FIRSTNAN_KERNELS_FORMATS_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define HOST_AND_DEVICE __host__ __device__ static inline
#else
#define HOST_AND_DEVICE static inline
#endif

typedef enum {
    FORMAT_F64,
    FORMAT_F32,
    FORMAT_F16,
    FORMAT_BF16,
    FORMAT_E4M3,
    FORMAT_E5M2,
    FORMAT_C32, // a pair of f32
    FORMAT_C64, // a pair of f64
    FORMAT_COUNT
} FloatFormat;

// Scalars in one element.
HOST_AND_DEVICE unsigned format_parts(FloatFormat format) {
    return format == FORMAT_C32 || format == FORMAT_C64 ? 2 : 1;
}

HOST_AND_DEVICE unsigned format_scalar_bytes(FloatFormat format) {
    switch (format) {
    case FORMAT_F64:
    case FORMAT_C64:
        return 8;
    case FORMAT_F32:
    case FORMAT_C32:
        return 4;
    case FORMAT_F16:
    case FORMAT_BF16:
        return 2;
    default:
        return 1;
    }
}

HOST_AND_DEVICE unsigned format_element_bytes(FloatFormat format) {
    return format_parts(format) * format_scalar_bytes(format);
}

// The smallest sign-less pattern that is not finite. It is Inf, where the format has one.
HOST_AND_DEVICE uint64_t format_first_nonfinite(FloatFormat format) {
    switch (format) {
    case FORMAT_F64:
    case FORMAT_C64:
        return 0x7ff0000000000000;
    case FORMAT_F32:
    case FORMAT_C32:
        return 0x7f800000;
    case FORMAT_F16:
        return 0x7c00;
    case FORMAT_BF16:
        return 0x7f80;
    case FORMAT_E5M2:
        return 0x7c;
    default:
        return 0x7f;
    }
}

HOST_AND_DEVICE bool format_has_inf(FloatFormat format) {
    return format != FORMAT_E4M3;
}

#endif
