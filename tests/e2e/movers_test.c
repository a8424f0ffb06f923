// Kernels that only move data, under a type that is not a float's.
#include "tests/e2e/harness.h"

static const char *const movers[] = {"gather", "transpose", "copy_bytes"};

static Run run_mover(const char *mover, const char *mode, const char *health, const char *options) {
    return run_checked(&(Job){
        .program = "movers", .args = text("%s %s %s", mover, mode, health), .options = options});
}

static void expect_followed_through(const char *mover, const char *mode, const char *options) {
    Run run = run_mover(mover, mode, "faulty", options);
    expect_first_bad(&run, "divide", 3);
    expect_text(&run, "first_bad.fate", "spread");
    cr_expect_eq(report_length(&run, "findings"), 1, "%s", run_describe(&run));
}

static void expect_followed(const char *mode, const char *options) {
    for (size_t i = 0; i < sizeof movers / sizeof *movers; i++) {
        expect_followed_through(movers[i], mode, options);
    }
}

Test(movers, count_as_covered) {
    for (size_t i = 0; i < sizeof movers / sizeof *movers; i++) {
        Run eager = run_mover(movers[i], "eager", "healthy", NULL);
        expect_clean(&eager);
        Run graph = run_mover(movers[i], "graph", "healthy", NULL);
        expect_clean(&graph);
    }
}

Test(movers, pass_a_nan_on_from_its_origin) {
    expect_followed("eager", NULL);
}

Test(movers, pass_a_nan_on_in_a_graph) {
    expect_followed("graph", NULL);
}

Test(movers, pass_a_nan_on_by_their_signatures_when_scanned) {
    expect_followed("eager", "--method scan");
    expect_followed("graph", "--method scan");
}

Test(movers, may_store_floats_as_well) {
    expect_followed_through("copy_and_count", "eager", NULL);
    expect_followed_through("copy_and_count", "graph", NULL);
}
