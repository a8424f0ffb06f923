// Decoding, against the CPU's own formats and the published limits of the others.
#include "reports/model/float_format.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "tests/unit/reports/samples.h"

static bool same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static double as_float(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

Test(float_format, names_lead_back_to_their_formats) {
    const char *names[FORMAT_COUNT] = {"f64", "f32", "f16", "bf16", "e4m3", "e5m2", "c32", "c64"};
    FloatFormat found = FORMAT_COUNT;
    for (FloatFormat format = 0; format < FORMAT_COUNT; format++) {
        cr_assert_str_eq(format_name(format), names[format]);
        cr_assert(format_from_name(names[format], &found) && found == format);
    }
    cr_assert_not(format_from_name("f8", &found));
}

Test(float_format, wide_formats_agree_with_the_cpu) {
    seed_random(1);
    size_t wrong = 0;
    for (int i = 0; i < 100000; i++) {
        uint64_t bits = random_bits();
        double value;
        memcpy(&value, &bits, sizeof value);
        wrong += !same(format_decode(FORMAT_F64, bits), value);
        wrong += !same(format_decode(FORMAT_C64, bits), value);
        wrong += !same(format_decode(FORMAT_F32, bits), as_float((uint32_t)bits));
        wrong += !same(format_decode(FORMAT_C32, bits), as_float((uint32_t)bits));
    }
    cr_assert_eq(wrong, 0);
}

Test(float_format, bf16_and_e5m2_are_the_top_halves_of_f32_and_f16) {
    size_t wrong = 0;
    for (uint32_t bits = 0; bits <= 0xffff; bits++) {
        wrong += !same(format_decode(FORMAT_BF16, bits), as_float(bits << 16));
    }
    for (uint32_t bits = 0; bits <= 0xff; bits++) {
        wrong += !same(format_decode(FORMAT_E5M2, bits), format_decode(FORMAT_F16, bits << 8));
    }
    cr_assert_eq(wrong, 0);
}

Test(float_format, narrow_formats_have_their_published_limits) {
    const struct {
        FloatFormat format;
        uint64_t bits;
        double value;
    } cases[] = {
        {FORMAT_F16, 0x3c00, 1},         {FORMAT_F16, 0x7bff, 65504}, {FORMAT_F16, 0x0001, 0x1p-24},
        {FORMAT_F16, 0xfc00, -INFINITY}, {FORMAT_F16, 0x7c01, NAN},   {FORMAT_F16, 0x8000, -0.0},
        {FORMAT_E4M3, 0x7e, 448},        {FORMAT_E4M3, 0x78, 256},    {FORMAT_E4M3, 0x01, 0x1p-9},
        {FORMAT_E4M3, 0x7f, NAN},        {FORMAT_E4M3, 0xff, NAN},    {FORMAT_E5M2, 0x7b, 57344},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        cr_assert(same(format_decode(cases[i].format, cases[i].bits), cases[i].value), "case %zu",
                  i);
    }
}
