// The four small float formats share one encoder and one decoder.
#include "tests/sim/blas/math/element.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

typedef struct {
    int bits, mantissa_bits, bias;
    unsigned largest;  // the pattern of the largest finite value
    unsigned infinity; // or 0
} SmallFloat;

static const SmallFloat *small_float(cudaDataType type) {
    static const SmallFloat f16 = {16, 10, 15, 0x7bff, 0x7c00};
    static const SmallFloat bf16 = {16, 7, 127, 0x7f7f, 0x7f80};
    static const SmallFloat e4m3 = {8, 3, 7, 0x7e, 0};
    static const SmallFloat e5m2 = {8, 2, 15, 0x7b, 0x7c};
    if (element_is_fp8(type)) {
        return type == CUDA_R_8F_E4M3 ? &e4m3 : &e5m2;
    }
    return type == CUDA_R_16F ? &f16 : &bf16;
}

static double power_of_two(int exponent) {
    uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static double decode_small(const SmallFloat *format, unsigned pattern) {
    unsigned sign = 1U << (format->bits - 1);
    unsigned magnitude = pattern & (sign - 1);
    double value = magnitude == format->infinity ? INFINITY : NAN;
    if (magnitude <= format->largest) {
        int exponent = MAX((int)(magnitude >> format->mantissa_bits), 1);
        unsigned significand = magnitude - ((exponent - 1U) << format->mantissa_bits);
        value = significand * power_of_two(exponent - format->bias - format->mantissa_bits);
    }
    return pattern & sign ? -value : value;
}

static unsigned encode_small(const SmallFloat *format, double value) {
    unsigned sign = 1U << (format->bits - 1);
    if (isnan(value)) {
        return sign - 1;
    }
    double magnitude = MIN(fabs(value), 0x1p200);
    int exponent = magnitude < power_of_two(1 - format->bias) ? 1 : ilogb(magnitude) + format->bias;
    double significand =
        rint(magnitude * power_of_two(format->bias + format->mantissa_bits - exponent));
    unsigned pattern = ((exponent - 1U) << format->mantissa_bits) + (unsigned)significand;
    if (pattern > format->largest) {
        pattern = format->bits == 8 ? format->largest : format->infinity;
    }
    return signbit(value) ? pattern | sign : pattern;
}

static cudaDataType part_type(cudaDataType type) {
    switch (type) {
    case CUDA_C_8I:
        return CUDA_R_8I;
    case CUDA_C_32F:
        return CUDA_R_32F;
    case CUDA_C_64F:
        return CUDA_R_64F;
    default:
        return type;
    }
}

static size_t part_bytes(cudaDataType type) {
    static const unsigned char sizes[] = {
        [CUDA_R_8I] = 1,   [CUDA_R_8F_E4M3] = 1, [CUDA_R_8F_E5M2] = 1, [CUDA_R_16F] = 2,
        [CUDA_R_16BF] = 2, [CUDA_R_32I] = 4,     [CUDA_R_32F] = 4,     [CUDA_R_64F] = 8};
    return part_type(type) < sizeof sizes ? sizes[part_type(type)] : 0;
}

bool element_is_complex(cudaDataType type) {
    return part_type(type) != type;
}

bool element_is_integer(cudaDataType type) {
    return part_type(type) == CUDA_R_8I || type == CUDA_R_32I;
}

bool element_is_fp8(cudaDataType type) {
    return type == CUDA_R_8F_E4M3 || type == CUDA_R_8F_E5M2;
}

size_t element_bytes(cudaDataType type) {
    return part_bytes(type) * (element_is_complex(type) ? 2 : 1);
}

static double decode_part(cudaDataType type, const void *bytes) {
    switch (type) {
    case CUDA_R_64F:
        return *(const double *)bytes;
    case CUDA_R_32F:
        return *(const float *)bytes;
    case CUDA_R_32I:
        return *(const int32_t *)bytes;
    case CUDA_R_8I:
        return *(const int8_t *)bytes;
    default:
        return decode_small(small_float(type), element_is_fp8(type) ? *(const uint8_t *)bytes
                                                                    : *(const uint16_t *)bytes);
    }
}

static void encode_part(cudaDataType type, double value, void *bytes) {
    if (type == CUDA_R_64F) {
        *(double *)bytes = value;
    } else if (type == CUDA_R_32F) {
        *(float *)bytes = (float)value;
    } else if (type == CUDA_R_32I) {
        *(uint32_t *)bytes = (uint32_t)llrint(value);
    } else if (type == CUDA_R_8I) {
        *(int8_t *)bytes = (int8_t)lrint(fmin(fmax(value, INT8_MIN), INT8_MAX));
    } else if (element_is_fp8(type)) {
        *(uint8_t *)bytes = encode_small(small_float(type), value);
    } else {
        *(uint16_t *)bytes = encode_small(small_float(type), value);
    }
}

Number element_decode(cudaDataType type, const void *bytes) {
    Number value = {decode_part(part_type(type), bytes), 0};
    if (element_is_complex(type)) {
        value.imaginary = decode_part(part_type(type), (const char *)bytes + part_bytes(type));
    }
    return value;
}

void element_encode(cudaDataType type, Number value, void *bytes) {
    encode_part(part_type(type), value.real, bytes);
    if (element_is_complex(type)) {
        encode_part(part_type(type), value.imaginary, (char *)bytes + part_bytes(type));
    }
}
