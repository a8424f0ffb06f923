// What checking adds once a run has warmed up, by the simulator's counters, and that trimmed
// regions lose nothing by it.
#include "tests/e2e/harness.h"

enum {
    WARM_UP = 3,
    PERIOD = 64 // of full scans
};

typedef struct {
    Run short_run, long_run;
} Pair;

static Pair run_pair(Run (*run)(const Job *), const char *scenario, const char *options,
                     int steps) {
    require_simulator();
    Job job = {.program = "scanned", .args = scenario, .options = options};
    job.env = text("STEPS=%d FIRSTNAN_CACHE=off", WARM_UP);
    Run short_run = run(&job);
    job.env = text("STEPS=%d FIRSTNAN_CACHE=off", WARM_UP + steps);
    return (Pair){short_run, run(&job)};
}

static double growth(const Pair *pair, const char *counter) {
    return sim_counter(&pair->long_run, counter) - sim_counter(&pair->short_run, counter);
}

// A step has 63 kernels of 4 blocks, a GEMM that writes 16 KiB, an event and a wait.
static void expect_steady_costs(const Pair *checked, int steps, int launches_per_step) {
    Pair alone = run_pair(run_alone, "steady_steps", NULL, steps);
    expect_clean(&checked->long_run);
    cr_assert_eq(growth(checked, "waits"), growth(&alone, "waits"));
    cr_assert_eq(growth(checked, "allocations"), 0);
    cr_assert_eq(growth(checked, "copies") + growth(checked, "memsets"), 0);
    cr_assert_leq(growth(checked, "launches") - growth(&alone, "launches"),
                  steps * launches_per_step);
    cr_assert_leq(sim_counter(&checked->long_run, "device_bytes_peak") -
                      sim_counter(&alone.long_run, "device_bytes_peak"),
                  16 << 20);
    cr_assert_leq(sim_counter(&checked->long_run, "pinned_bytes_peak"), 16 << 20);
    // The scan has at most 3 blocks for each of 2 multiprocessors.
    cr_assert_leq(
        sim_counter(&checked->long_run, "kernels.firstnan_scan.most_atomics_on_one_address"), 6);
}

Test(check_cost, of_probes_and_scans) {
    Pair checked = run_pair(run_checked, "steady_steps", NULL, 4);
    expect_steady_costs(&checked, 4, 1 + 64 / 32 + 2);
    double scanned = growth(&checked, "kernels.firstnan_scan.bytes_read");
    cr_assert(scanned >= 4 * 16384 && scanned <= 1.02 * 4 * 16384, "%g bytes", scanned);
}

Test(check_cost, of_inferred_kernels_is_two_launches_each) {
    Pair checked = run_pair(run_checked, "steady_steps", "--method scan", 2);
    expect_steady_costs(&checked, 2, 1 + 2 * 63);
}

// That counts the full scans, and the weights, which the kernel might have written.
Test(check_cost, arena_is_trimmed) {
    Pair alone = run_pair(run_alone, "arena_model", NULL, PERIOD);
    Pair checked = run_pair(run_checked, "arena_model", "--method scan", PERIOD);
    expect_clean(&checked.long_run);
    double ratio =
        growth(&checked, "kernels.firstnan_scan.bytes_read") / growth(&alone, "bytes_written");
    cr_assert(ratio >= 2 && ratio <= 4, "scans read %g times what was written", ratio);
}

Test(check_cost, nan_in_a_trimmed_region_is_traced_to_its_call) {
    require_simulator();
    static const struct {
        const char *kernel;
        int launch, call;
    } plants[] = {{"layer", 3 * 16 + 1, 3 * 16 + 1},
                  {"layer", 4 * 16, 4 * 16},
                  {"spread", 3 * 17 + 9, 3 * 16 + 9},
                  {"spread", 4 * 17, 4}};
    for (size_t i = 0; i < sizeof plants / sizeof *plants; i++) {
        Run run = run_checked(&(Job){
            .program = "scanned",
            .args = "arena_model",
            .options = "--method scan",
            .env = text("STEPS=4 FIRSTNAN_SIM_PLANT=%s:%d", plants[i].kernel, plants[i].launch)});
        expect_first_bad(&run, plants[i].kernel, plants[i].call);
    }
}

static Run run_scatter(int place, int steps) {
    return run_checked(&(Job){.program = "scanned",
                              .args = "scatter_moves",
                              .options = "--method scan",
                              .env = text("PLACE=%d STEPS=%d", place, steps)});
}

Test(check_cost, scatter_that_moves_within_its_tensor_is_caught_at_once) {
    Run run = run_scatter(255, 5);
    expect_first_bad(&run, "divide_at", 5);
    expect_number(&run, "first_bad.output.first_index", 255);
    expect_number(&run, "first_bad.output.elements", 256);
}

// That scan widens the region, so every later call is caught too.
Test(check_cost, scatter_that_strays_into_another_tensor_is_caught_by_the_next_full_scan) {
    Run run = run_scatter(400, PERIOD + 2);
    expect_first_bad(&run, "divide_at", PERIOD);
    expect_number(&run, "first_bad.output.first_index", 400);
    expect_number(&run, "operators.1.bad_calls", 3);
}
