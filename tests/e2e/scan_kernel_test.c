// The reduction kernel against a reference on the CPU. The program holds the comparisons.
#include "tests/e2e/harness.h"

static void expect_agreement(const char *scenario, int scans) {
    Run run = run_alone(&(Job){.program = "scan_reference", .args = scenario});
    expect_status(&run, 0);
    cr_assert_str_eq(run.out, text("%d scans agreed\n", scans));
    if (on_simulator()) {
        cr_assert_eq(sim_counter(&run, "launches"), scans);
    }
}

Test(scan_kernel, every_8_bit_pattern) {
    expect_agreement("every_fp8", 2 * 256 / 16);
}

Test(scan_kernel, every_f16_pattern) {
    expect_agreement("every_f16", 65536 / 16);
}

Test(scan_kernel, every_bf16_pattern) {
    expect_agreement("every_bf16", 65536 / 16);
}

Test(scan_kernel, random_shapes_strides_and_alignments) {
    expect_agreement("random_shapes", 300);
}

Test(scan_kernel, tells_new_values_from_garbage) {
    expect_agreement("random_shapes_over_garbage", 2 * 300);
}

Test(scan_kernel, counts_what_a_coarse_map_cannot_place) {
    expect_agreement("coarse_places", 2);
}

Test(scan_kernel, gives_the_ranges_of_inputs_on_a_finding) {
    expect_agreement("random_inputs", 100);
}

Test(scan_kernel, rations_its_looks_at_large_inputs) {
    expect_agreement("looks_are_rationed", 12);
}

Test(scan_kernel, tells_what_a_region_held_and_how_far_it_changed) {
    expect_agreement("random_changes", 2 * 100);
}

Test(scan_kernel, stride_beyond_32_bits) {
    expect_agreement("stride_beyond_32_bits", 1);
}

Test(scan_kernel, length_beyond_32_bits) {
    require_gpu();
    expect_agreement("length_beyond_32_bits", 1);
}
