// What a scan tells of a bad op's inputs, and of where its bad values lie.
#include "tests/e2e/harness.h"

static Run run_scanned(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "scanned", .args = scenario, .options = options});
}

static const char *input_path(const Run *run, const char *name, const char *key) {
    for (int i = 0; i < report_length(run, "first_bad.inputs"); i++) {
        if (strcmp(report_text(run, text("first_bad.inputs.%d.name", i)), name) == 0) {
            return text("first_bad.inputs.%d.%s", i, key);
        }
    }
    cr_assert_fail("no input is named %s: %s", name, run_describe(run));
    return NULL;
}

typedef struct {
    double min, max;
    int count, zeros, nonfinite;
} Range;

static void expect_range(const Run *run, const char *name, Range range) {
    expect_number(run, input_path(run, name, "range.call"), report_number(run, "first_bad.call"));
    expect_number(run, input_path(run, name, "range.min"), range.min);
    expect_number(run, input_path(run, name, "range.max"), range.max);
    expect_number(run, input_path(run, name, "range.count"), range.count);
    expect_number(run, input_path(run, name, "range.zeros"), range.zeros);
    expect_number(run, input_path(run, name, "range.nonfinite"), range.nonfinite);
    const cJSON *is_bad = report_find(run, input_path(run, name, "bad"));
    cr_assert(range.nonfinite ? cJSON_IsTrue(is_bad) : cJSON_IsFalse(is_bad));
}

Test(scan_evidence, gemm_gives_ranges_without_padding_and_its_bad_column) {
    Run run = run_scanned("gemm_overflows", NULL);
    expect_first_bad(&run, "cublasSgemm", 1);
    expect_range(&run, "A", (Range){-4, 3, 4, 1, 0});
    expect_range(&run, "B", (Range){-0.5, 0x1p127, 6, 2, 0});
    expect_text(&run, "first_bad.cause", "computed");
    expect_number(&run, "first_bad.output.first_index", 2);
    expect_number(&run, "first_bad.output.last_index", 3);
    expect_text(&run, "first_bad.output.pattern", "row");
}

Test(scan_evidence, gemm_shows_which_input_was_bad) {
    Run run = run_scanned("gemm_reads_nan", NULL);
    expect_range(&run, "A", (Range){-4, 3, 4, 1, 0});
    expect_range(&run, "B", (Range){-0.5, 7, 6, 2, 1});
}

Test(scan_evidence, overwritten_input_is_unknown_unless_dumped) {
    Run run = run_scanned("gemm_in_place", NULL);
    cr_assert(cJSON_IsNull(report_find(&run, input_path(&run, "C", "bad"))));
    cr_assert(cJSON_IsNull(report_find(&run, input_path(&run, "C", "range"))));
    Run dumped = run_scanned("gemm_in_place", "--dump cublasSgemm:1");
    expect_range(&dumped, "C", (Range){-6, 5, 6, 0, 0});
}

Test(scan_evidence, batches_are_read_through_their_pointers) {
    Run run = run_scanned("batches_through_pointers", NULL);
    expect_range(&run, "A", (Range){-3, 0x1p127, 4, 0, 0});
    expect_range(&run, "B", (Range){4, 5, 2, 0, 0});
}

Test(scan_evidence, inferred_kernel_gives_floats_and_integers_and_follows_no_wild_pointer) {
    Run run = run_scanned("negative_variance", "--method scan");
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "inverse_root", 1);
    expect_range(&run, "arg1", (Range){-0.25, 16, 4, 1, 0});
    expect_range(&run, "arg2", (Range){0, 3, 3, 1, 0});
    cr_assert_eq(report_length(&run, "first_bad.inputs"), 2);
}

Test(scan_evidence, dump_gives_the_range_from_before_a_kernel_in_place) {
    FOR_EACH_METHOD (options) {
        Run run = run_scanned("negative_in_place", text("%s --dump root_in_place:2", options));
        expect_first_bad(&run, "root_in_place", 2);
        expect_range(&run, "arg0", (Range){-1, 9, 3, 0, 0});
    }
}

Test(scan_evidence, scan_before_shows_that_a_kernel_erased_a_value) {
    Run run = run_scanned("erased_in_place", "--method scan");
    expect_first_bad(&run, "root_in_place", 1);
    expect_text(&run, "first_bad.fate", "erased");
    expect_text(&run, "first_bad.path.0.op", "relu");
}

Test(scan_evidence, nan_is_followed_through_a_kernel_that_moves_it_as_integers) {
    FOR_EACH_METHOD (options) {
        Run run = run_scanned("moved_as_integers", options);
        expect_first_bad(&run, "root_in_place", 1);
        expect_text(&run, "first_bad.path.0.op", "gather");
        cr_expect_eq(report_length(&run, "findings"), 1, "%s", run_describe(&run));
    }
}

// The reader's calls share a record that was queued before the origin's.
Test(scan_evidence, merged_calls_keep_their_order_their_count_and_the_copies_between_them) {
    FOR_EACH_METHOD (options) {
        Run run = run_checked(&(Job){.program = "scanned",
                                     .args = "far_ahead",
                                     .options = options,
                                     .env = "STEPS=2500 FIRSTNAN_SIM_QUIET_MS=3600000"});
        expect_first_bad(&run, "divide_at", 2491);
        expect_number(&run, "first_bad.count", 3);
        expect_number(&run, "first_bad.last_call", 2497);
        expect_text(&run, "first_bad.path.0.op", "inverse_root");
        cr_assert_eq(report_length(&run, "findings"), 1, "%s", run_describe(&run));
    }
}
