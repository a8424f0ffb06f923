// Planting a NaN: one float, never an integer, and still there at the end.
#include "tests/unit/ptx_interpreter/rig.h"

#include <criterion/criterion.h>
#include <stdio.h>

#define NAN_32 0x7fffffff
#define ONE 0x3f800000

typedef struct {
    const char *body;
    bool planted;
    uint32_t words[4];
} Case;

Test(plant, picks_a_float_and_keeps_it) {
    static const Case CASES[] = {
        {"st.u32 [out], 5; mov.f32 r0, 1.0; st.v2.f32 [out+8], {r0, 1.0};",
         true,
         {5, 0, NAN_32, ONE}},
        {"mov.f64 x0, 1.0; st.f64 [out], x0;", true, {UINT32_MAX, NAN_32}},
        // Whatever checks the register afterwards sees it.
        {"mov.f32 r0, 1.0; st.f32 [out], r0; red.max.u32 [out+4], r0;", true, {NAN_32, NAN_32}},
        {"mov.f32 r0, 1.0; st.f32 [out+4], r0; mov.f32 r1, 1.0; st.v2.f32 [out], {1.0, r1};",
         true,
         {ONE, NAN_32}},
        {"mov.f32 r0, 1.0; st.f32 [out], r0; st.u32 [out], 5; mov.f32 r1, 1.0; st.f32 [out+4], r1;",
         true,
         {5, NAN_32}},
        {"mov.f32 r0, 1.0; red.add.f32 [out], r0; red.add.f32 [out], 1.0;", true, {NAN_32}},
        {"st.f32 [out], 1.0;", true, {NAN_32}},
        {"cvt.rn.f16x2.f32 r0, 1.0, 1.0; st.u32 [out], r0;", true, {0x3c007fff}},
        {"mov.f32 r0, 0.0; st.u32 [out], bid; add.u32 r1, tid, 3; st.u32 [out+4], r1;",
         false,
         {0, 3}},
        {".shared .f32 s; mov.f32 r0, 1.0; st.shared.f32 [s], r0; red.max.u32 [out], r0;",
         false,
         {ONE}},
    };
    for (const Case *test = CASES; test < CASES + COUNT_OF(CASES); test++) {
        uint32_t *out = RIG_NEW(uint32_t, 4);
        rig_load_body(test->body);
        PtxCounters counters =
            rig_run("k", (PtxLaunch){SHAPE(1, 1), PARAMS(AT(out), 0), .plant_nan = true});
        cr_expect_eq(counters.planted, test->planted, "%s", test->body);
        cr_expect_arr_eq(out, test->words, sizeof test->words, "%s", test->body);
    }
}

static uint16_t copy_with_planting(const char *kernel) {
    char text[512];
    snprintf(text, sizeof text,
             PTX_HEADER ".entry %s(.param .u64 p) { .reg .b64 x; .reg .b16 h;"
                        "ld.param.u64 x, [p]; ld.global.b16 h, [x]; st.global.u16 [x+2], h; }",
             kernel);
    uint16_t *values = RIG_NEW(uint16_t, 2);
    values[0] = 0x3c00;
    rig_load(text);
    rig_run(kernel, (PtxLaunch){SHAPE(1, 1), PARAMS(AT(values)), .plant_nan = true});
    return values[1];
}

Test(plant, goes_by_the_signature_for_plain_copies) {
    cr_assert_eq(copy_with_planting("_Z4copyP13__nv_bfloat16"), 0x7fff);
    cr_assert_eq(copy_with_planting("_Z4copyP6__half"), 0x7fff);
    cr_assert_eq(copy_with_planting("_Z4copyPtP6__half"), 0x3c00);
    cr_assert_eq(copy_with_planting("copy"), 0x3c00);
}

static size_t count_half_nans(const uint16_t *values, size_t count) {
    size_t nans = 0;
    for (size_t i = 0; i < count; i++) {
        nans += values[i] == 0x7fff;
    }
    return nans;
}

Test(plant, finds_halves_behind_integer_stores) {
    FOR_EACH_BUILD(build) {
        float *in = RIG_NEW(float, 64);
        uint16_t *halves = RIG_NEW(uint16_t, 64);
        unsigned *counts = RIG_NEW(unsigned, 128);
        for (unsigned i = 0; i < 64; i++) {
            in[i] = (float)i;
        }
        PtxLaunch launch = {SHAPE(1, 64), PARAMS(AT(halves), AT(in), AT(counts)),
                            .plant_nan = true};
        cr_assert(rig_run("halve_between_counts", launch).planted);
        cr_assert_eq(count_half_nans(halves, 64), 1, "build %d", build);
        for (unsigned i = 0; i < 64; i++) {
            cr_assert(counts[i] == i + 1 && counts[64 + i] == i);
        }

        uint16_t *brains = RIG_NEW(uint16_t, 512);
        for (unsigned i = 0; i < 512; i++) {
            brains[i] = (uint16_t)(0x3f00 + i);
        }
        cr_assert(rig_run("gelu_bf16", (PtxLaunch){SHAPE(2, 32), PARAMS(AT(brains), AT(brains)),
                                                   .plant_nan = true})
                      .planted);
        cr_assert_eq(count_half_nans(brains, 512), 1, "build %d", build);
    }
}
