// Failures of training that people have reported, each with a healthy twin:
//
//     cases NAME [healthy] [VARIANT]
//
// None knows of firstnan, and each fault arises from the arithmetic.
#include "tests/programs/cases/arithmetic.cuh"
#include "tests/programs/cases/loss_scaling.cuh"
#include "tests/programs/cases/masks.cuh"
#include "tests/programs/cases/memory.cuh"
#include "tests/programs/cases/swallowed.cuh"

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {
        SCENARIO(growing_weights), SCENARIO(zero_times_inf),
        SCENARIO(loss_scaling),    SCENARIO(running_mean),
        SCENARIO(gemm_overflow),   SCENARIO(slow_growth),
        SCENARIO(attention),       SCENARIO(labels),
        SCENARIO(clamped_log),     SCENARIO(adam),
        SCENARIO(variance),        SCENARIO(norm_at_zero),
        SCENARIO(fp8_scale),       SCENARIO(in_place_norm),
        SCENARIO(swallowed_nan),   SCENARIO(erased_and_fatal),
        SCENARIO(bad_batch),       SCENARIO(bad_checkpoint),
        SCENARIO(triangle),        SCENARIO(atomic_sums),
        SCENARIO(odd_view),        SCENARIO(narrowed_mask),
        SCENARIO(added_in_place),  SCENARIO(long_sum_in_place),
    };
    is_healthy = argc > 2 && strcmp(argv[2], "healthy") == 0;
    variant = argc > 2 + is_healthy ? argv[2 + is_healthy] : "";
    return RUN_SCENARIO(scenarios, argc, argv);
}
