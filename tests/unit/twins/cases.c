#include "tests/unit/twins/cases.h"

// clang-format off
#define IN(kind) {USE_READ, FORMAT_##kind}
#define OUT(kind) {USE_WRITTEN, FORMAT_##kind}
#define SUM(kind) {USE_WRITTEN | USE_ADDED_TO, FORMAT_##kind}
#define INTEGERS {USE_INTEGERS, FORMAT_F32}
// clang-format on

#define COPY_SITE "<Carrier *>(out)[i] ="

const Case cases[] = {
    {"scale_f32", "out[i] =", {OUT(F32), IN(F32)}},
    {"blend_f64", "out[i] =", {OUT(F64), IN(F64), IN(F64)}},
    {"narrow_all", "[i] = __float2", {OUT(F16), OUT(BF16), IN(F32)}},
    {"narrow_fp8", "e4m3[i] =", {OUT(E4M3), IN(F32)}},
    {"widen_all", "out[i] =", {OUT(F32), IN(F16), IN(BF16)}},
    {"vector_f32", "out[i] =", {OUT(F32), IN(F32)}},
    {"vector_half2", "out[i] =", {OUT(F16), IN(F16), IN(F16)}},
    {"bf16_as_float4", COPY_SITE, {OUT(BF16), IN(BF16)}},
    {"f16_as_long", COPY_SITE, {OUT(F16), IN(F16)}},
    {"f64_as_int4", COPY_SITE, {OUT(F64), IN(F64)}},
    {"e5m2_as_int", COPY_SITE, {OUT(E5M2), IN(E5M2)}},
    {"e4m3_as_short", COPY_SITE, {OUT(E4M3), IN(E4M3)}},
    {"bf16_in_float4", "= carrier", {OUT(BF16), IN(F32)}},
    {"built_from_integers", "out[i] =", {OUT(F32)}},
    {"ballots_in_arena", "out[i] =", {OUT(F32), INTEGERS, IN(F32)}},
    {"causal_mask", "-INFINITY", {OUT(F32)}},
    {"halves_through_void", "(out)[i] =", {OUT(F16), IN(F32)}},
    {"counter_in_scratch", "out[i] =", {OUT(F32), INTEGERS, IN(F32)}},
    {"best_and_index", "out[i] =", {OUT(F32), INTEGERS, IN(F32)}},
    {"predicated", "(out + i)", {OUT(F32), IN(F32)}},
    {"strided_loop", "__stcs", {OUT(F32), IN(F32)}},
    {"leaves_before_barrier", "out[i] =", {OUT(F32), IN(F32)}},
    {"descend", "weights[i] -=", {{USE_READ | USE_WRITTEN, FORMAT_F32}, IN(F32)}},
    {"product_across_store", "i", {OUT(F32), OUT(F32), IN(F32)}},
    {"add_f32", "atomicAdd", {SUM(F32), IN(F32)}, true},
    {"reduce_f64", "red.global", {SUM(F64), IN(F64)}, true},
    {"add_half2", "atomicAdd", {SUM(F16), IN(F16)}, true},
    {"swap_in", "atomicExch", {OUT(F32), OUT(F32), IN(F32)}, true},
    {"compare_and_swap", "atomicCAS", {OUT(F32), IN(F32)}, true},
    {"max_as_int", "atomicMax", {OUT(F32), IN(F32)}, true},
    {"through_struct",
     "views.out[i] =",
     {{USE_WRITTEN, FORMAT_F16, PASSED_IN_STRUCT}, {USE_READ, FORMAT_F16, PASSED_IN_STRUCT}}},
    {"through_table",
     "outs[0][i] =",
     {{USE_WRITTEN, FORMAT_F32, PASSED_IN_TABLE}, {USE_READ, FORMAT_F32, PASSED_IN_TABLE}}},
    {"global_or_shared", "(target) =", {OUT(F32), IN(F32)}},
    {"through_variables",
     "corpus_results[i] =",
     {{USE_WRITTEN, FORMAT_F32, PASSED_AS_VARIABLE, "corpus_results"},
      {USE_READ, FORMAT_F32, PASSED_AS_VARIABLE, "corpus_factors"},
      {USE_READ, FORMAT_F32, PASSED_AS_VARIABLE, "corpus_offsets"}}},
    {"calls_twice", "*target =", {OUT(F32), OUT(F32), IN(F32)}},
    {"recursive", "*out =", {OUT(F32), IN(F32)}},
    {"uses_runtime", "out[i] =", {OUT(F32), IN(F32)}},
    {0},
};
