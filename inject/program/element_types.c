#include "inject/program/element_types.h"

#include <fnmatch.h>
#include <stddef.h>

// Extended glob patterns, as in the shell.
static const char *const float_types[FORMAT_COUNT] = {
    [FORMAT_F64] = "double?([1-4])?(_16a|_32a)",
    [FORMAT_F32] = "float?([1-4])",
    [FORMAT_F16] = "@(__half?(2)?(_raw)|_Float16|c10::Half|cutlass::half_t)",
    [FORMAT_BF16] = "@(__nv_bfloat16?(2)?(_raw)|c10::BFloat16|cutlass::bfloat16_t)",
    [FORMAT_E4M3] = "@(__nv_fp8?(x[24])_e4m3|c10::Float8_e4m3fn|cutlass::float_e4m3_t)",
    [FORMAT_E5M2] = "@(__nv_fp8?(x[24])_e5m2|c10::Float8_e5m2|cutlass::float_e5m2_t)",
    [FORMAT_C32] = "@(std|cuda::std|thrust|c10)::*(+([[:alnum:]_])::)complex<float>",
    [FORMAT_C64] = "@(std|cuda::std|thrust|c10)::*(+([[:alnum:]_])::)complex<double>",
};

// Plain `char`, `int4` and `uint4` are left out: like `void`, they are how programs pass memory of
// any type.
static const char *const integer_types[] = {
    "@(bool|@(signed|unsigned) char|?(unsigned )@(short|int|long|long long|__int128))",
    "@(?(u)@(char[1-4]|short[1-4]|int[1-3]|long?(long)[1-4]?(_16a|_32a))|dim3)",
    "curandState+([[:alnum:]_])",
};

static bool matches(const char *pattern, const char *type) {
    return fnmatch(pattern, type, FNM_EXTMATCH) == 0;
}

bool element_type_is_float(const char *type, FloatFormat *format) {
    for (FloatFormat candidate = 0; candidate < FORMAT_COUNT; candidate++) {
        if (matches(float_types[candidate], type)) {
            *format = candidate;
            return true;
        }
    }
    return false;
}

bool element_type_is_integer(const char *type) {
    for (size_t i = 0; i < sizeof integer_types / sizeof *integer_types; i++) {
        if (matches(integer_types[i], type)) {
            return true;
        }
    }
    return false;
}
