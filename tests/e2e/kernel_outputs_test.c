// The program's own kernels are blamed for what they wrote, and for nothing else.
#include "tests/e2e/harness.h"

static Run run_kernels(const char *scenario, const char *options) {
    return run_checked(&(Job){.program = "kernel_outputs", .args = scenario, .options = options});
}

Test(kernel_outputs, unwritten_garbage_raises_nothing) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("garbage_around_the_output", options);
        expect_clean(&run);
        expect_number(&run, "operators.0.outputs.0.absmax", 1.5);
        expect_number(&run, "operators.1.outputs.0.absmax", 1.5);
    }
}

Test(kernel_outputs, one_nan_is_found_among_garbage) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("nan_among_garbage", options);
        expect_first_bad(&run, "fill<float>", 1);
        expect_number(&run, "first_bad.output.nan", 1);
        expect_number(&run, "first_bad.output.first_index", 42);
    }
}

Test(kernel_outputs, inference_admits_that_garbage_was_in_the_way) {
    Run among_garbage = run_kernels("nan_among_garbage", "--method scan");
    Run among_zeros = run_kernels("uploaded_nan", "--method scan");
    expect_text(&among_garbage, "operators.0.method", "inferred");
    cr_assert(cJSON_IsTrue(report_find(&among_garbage, "first_bad.ambiguous")));
    cr_assert(cJSON_IsFalse(report_find(&among_zeros, "first_bad.ambiguous")));
}

Test(kernel_outputs, integers_that_look_like_nan_raise_nothing) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("integers", options);
        expect_clean(&run);
        expect_number(&run, "coverage.ops", 1);
    }
}

Test(kernel_outputs, arena_of_mixed_formats_raises_nothing) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("arena", options);
        expect_clean(&run);
        cr_assert_eq(report_length(&run, "operators.0.outputs"), 2);
    }
}

Test(kernel_outputs, last_element_of_an_unaligned_view_in_each_format) {
    static const char *const expected[][2] = {{"f64", "-inf"},  {"f32", "+inf"}, {"f16", "-inf"},
                                              {"bf16", "+inf"}, {"e4m3", "nan"}, {"e5m2", "nan"}};
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("formats", options);
        cr_assert_eq(report_length(&run, "findings"), 6, "%s", run_describe(&run));
        for (int i = 0; i < 6; i++) {
            expect_text(&run, text("findings.%d.dtype", i), expected[i][0]);
            expect_text(&run, text("findings.%d.value", i), expected[i][1]);
            expect_number(&run, text("findings.%d.output.first_index", i), 100);
            expect_number(&run, text("operators.%d.outputs.0.absmax", i), i < 4 ? 3 : 0);
        }
    }
}

Test(kernel_outputs, victims_are_told_from_origins) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("victims", options);
        expect_first_bad(&run, "fill<float>", 1);
        expect_text(&run, "first_bad.path.0.op", "twice");
        expect_text(&run, "first_bad.path.1.op", "less_itself");
        cr_assert_eq(report_length(&run, "findings"), 2);
        expect_text(&run, "findings.1.op", "twice");
        expect_number(&run, "findings.1.output.pos_inf", 256);
    }
}

Test(kernel_outputs, value_is_followed_through_every_form_of_copy) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("chain_of_copies", options);
        expect_first_bad(&run, "fill<float>", 1);
        expect_text(&run, "first_bad.path.0.op", "cuMemcpyDtoHAsync");
        expect_text(&run, "first_bad.path.1.op", "twice");
        cr_assert_eq(report_length(&run, "findings"), 1);
    }
}

Test(kernel_outputs, uploaded_nan_shows_at_its_first_reader) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("uploaded_nan", options);
        expect_first_bad(&run, "twice", 1);
        expect_number(&run, "first_bad.output.first_index", 9);
    }
}

Test(kernel_outputs, what_cannot_be_inferred_is_named_and_never_clean) {
    static const char *const expected[][2] = {{"through_struct", "holds a device pointer"},
                                              {"through_void", "pointer to void"},
                                              {"without_signature", "extern \"C\""},
                                              {"to_variable", "no writable pointer"}};
    Run run = run_kernels("hidden_outputs", "--method scan");
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(run.err, "--min-coverage 20");
    for (int i = 0; i < 4; i++) {
        expect_text(&run, text("coverage.unchecked.%d.name", i), expected[i][0]);
        expect_contains(report_text(&run, text("coverage.unchecked.%d.reason", i)), expected[i][1]);
    }
    Run accepted = run_kernels("hidden_outputs", "--method scan --min-coverage 20");
    expect_status(&accepted, 0);
}

Test(kernel_outputs, every_kind_of_memory_is_checked) {
    FOR_EACH_METHOD (options) {
        Run run = run_kernels("kinds_of_memory", options);
        expect_status(&run, STATUS_BAD);
        expect_number(&run, "coverage.checked", 8);
        double caught = 0;
        for (int i = 0; i < report_length(&run, "findings"); i++) {
            caught += report_number(&run, text("findings.%d.count", i));
        }
        cr_assert_eq(caught, 7);
    }
}
