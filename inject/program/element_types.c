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
static const struct {
    const char *pattern;
    IntegerType integer;
} integer_types[] = {
    {"@(signed char|char[1-4])", {8, false}},
    {"@(bool|unsigned char|uchar[1-4])", {8, true}},
    {"short?([1-4])", {16, false}},
    {"@(unsigned short|ushort[1-4])", {16, true}},
    {"int?([1-3])", {32, false}},
    {"@(unsigned int|uint[1-3]|dim3)", {32, true}},
    {"@(long?( long)|long?(long)[1-4]?(_16a|_32a))", {64, false}},
    {"@(unsigned long?( long)|ulong?(long)[1-4]?(_16a|_32a))", {64, true}},
    {"@(?(unsigned )__int128|curandState+([[:alnum:]_]))", {0, false}},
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

bool element_type_is_integer(const char *type, IntegerType *integer) {
    for (size_t i = 0; i < sizeof integer_types / sizeof *integer_types; i++) {
        if (matches(integer_types[i].pattern, type)) {
            *integer = integer_types[i].integer;
            return true;
        }
    }
    return false;
}
