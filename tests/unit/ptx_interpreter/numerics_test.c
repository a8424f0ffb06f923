// Compiled float kernels: the math library against the host's long double, and a trainer's layers.
#include "tests/unit/ptx_interpreter/kernels/shared.h"
#include "tests/unit/ptx_interpreter/reference.h"
#include "tests/unit/ptx_interpreter/rig.h"

#include <criterion/criterion.h>
#include <tgmath.h>

#undef exp10
#define exp10 exp10l

enum {
    POINTS = 512
};

static double argument(size_t index) {
    static const double SPECIAL[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 0x1p-140};
    return index < COUNT_OF(SPECIAL) ? SPECIAL[index]
                                     : ldexp((double)(int64_t)rig_random(), (int)(index % 12) - 68);
}

// The allowance is counted from the correctly rounded result.
static void expect_close(const char *call, Format format, uint64_t bits, long double exact,
                         int ulps, long double x) {
    double actual = reference_value(format, bits);
    uint64_t nearest = reference_round(format, exact, 'n');
    uint64_t distance = bits > nearest ? bits - nearest : nearest - bits;
    if (isnan(exact) ? !isnan(actual) : distance > (uint64_t)ulps && actual != exact) {
        cr_expect_fail("f%d %s at %La is %a, not %La", format.bits, call, x, actual, exact);
    }
}

Test(math_library, stays_within_a_few_ulps) {
    float *singles = RIG_NEW(float, POINTS);
    double *doubles = RIG_NEW(double, POINTS);
    for (size_t i = 0; i < POINTS; i++) {
        doubles[i] = singles[i] = (float)argument(i);
    }
    for (Build build = BUILD_OPTIMISED; build <= BUILD_DEBUG; build++) {
        uint32_t(*single_results)[POINTS] = rig_allocate(sizeof(uint32_t[64][POINTS]));
        uint64_t(*double_results)[POINTS] = rig_allocate(sizeof(uint64_t[64][POINTS]));
        rig_load_build(build);
        rig_run("math_f32", (PtxLaunch){SHAPE(1, POINTS), PARAMS(AT(single_results), AT(singles))});
        rig_run("math_f64", (PtxLaunch){SHAPE(1, POINTS), PARAMS(AT(double_results), AT(doubles))});
        for (size_t i = 0; i < POINTS; i++) {
            long double x = doubles[i];
            long double y = doubles[POINTS - 1 - i];
            size_t row = 0;
#define EXPECT(call, float_ulps, double_ulps)                                                      \
    expect_close(#call, F32, single_results[row][i], call, float_ulps, x);                         \
    expect_close(#call, F64, double_results[row++][i], call, double_ulps, x)
            MATH_FUNCTIONS(EXPECT);
        }
    }
}

static double rounded(Format format, double value) {
    return reference_value(format, reference_round_finite(format, value));
}

Test(small_formats, agree_whether_native_or_emulated) {
    FOR_EACH_BUILD(build) {
        const float *in = rig_random_floats(100, 200);
        float(*out)[4] = rig_allocate(sizeof(float[100][4]));
        uint16_t *totals = RIG_NEW(uint16_t, 4);
        rig_run("small_formats",
                (PtxLaunch){SHAPE(1, 100), PARAMS(AT(out), AT(in), AT(totals), AT(totals + 2))});
        for (size_t i = 0; i < 100; i++) {
            double half = rounded(F16, in[i]);
            double brain = rounded(BF16, in[i]);
            cr_assert(out[i][0] == rounded(F16, half * half + half) &&
                      out[i][1] == rounded(BF16, brain * brain));
            cr_assert(out[i][2] == rounded(E4M3, in[i]) && out[i][3] == rounded(E5M2, in[i]));
        }
        cr_assert_eq(reference_value(F16, totals[0]), 100);
        cr_assert(reference_value(BF16, totals[2]) == 100 &&
                  reference_value(BF16, totals[3]) == -200);
    }
}

Test(layers, multiply_through_shared_memory) {
    const size_t side = (size_t)2 * TILE;
    FOR_EACH_BUILD(build) {
        const float *a = rig_random_floats(side * side, 1);
        const float *b = rig_random_floats(side * side, 1);
        float *c = RIG_NEW(float, (side * side));
        rig_run(
            "multiply_tiles",
            (PtxLaunch){{2, 2, 1}, {TILE, TILE, 1}, PARAMS(AT(c), AT(a), AT(b), side), .seed = 6});
        for (size_t i = 0; i < side * side; i++) {
            double sum = 0;
            for (size_t k = 0; k < side; k++) {
                sum += (double)a[i / side * side + k] * b[k * side + i % side];
            }
            cr_assert_float_eq(c[i], sum, 1e-5);
        }
    }
}

Test(layers, softmax_and_gelu) {
    FOR_EACH_BUILD(build) {
        const float *in = rig_random_floats(256, 4);
        float *out = RIG_NEW(float, 77);
        rig_run("softmax", (PtxLaunch){SHAPE(1, 32), PARAMS(AT(out), AT(in), 77)});
        double sum = 0;
        for (size_t i = 0; i < 77; i++) {
            sum += exp((double)in[i]);
        }
        for (size_t i = 0; i < 77; i++) {
            cr_assert_float_eq(out[i] * sum / exp((double)in[i]), 1, 1e-5);
        }

        uint16_t *brains = RIG_NEW(uint16_t, 256);
        for (size_t i = 0; i < 256; i++) {
            brains[i] = (uint16_t)reference_round(BF16, in[i], 'n');
        }
        rig_run("gelu_bf16", (PtxLaunch){SHAPE(1, 32), PARAMS(AT(brains), AT(brains))});
        for (size_t i = 0; i < 256; i++) {
            double x = rounded(BF16, in[i]);
            double gelu = x / 2 * (1 + tanh(0.7978846 * (x + 0.044715 * x * x * x)));
            cr_assert_float_eq(reference_value(BF16, brains[i]), gelu, fabs(gelu) / 256 + 1e-6);
        }
    }
}
