// Steps, names and labels from firstnan.h and from NVTX.
#include "tests/e2e/harness.h"

// `label` is that of the layers' operator.
static Run expect_steps(const char *scenario, const char *source, const char *label) {
    Run run = run_checked(&(Job){.program = "annotated", .args = text("%s 4", scenario)});
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "root", 11);
    expect_number(&run, "first_bad.step", 4);
    expect_text(&run, "steps.source", source);
    expect_number(&run, "steps.count", 6);
    cr_assert_eq(report_length(&run, "operators"), 2);
    expect_text(&run, "operators.0.label", label);
    return run;
}

Test(annotations, the_header_marks_steps_and_names_tensors) {
    Run run = expect_steps("header", "header", "forward/layer *");
    expect_text(&run, "operators.0.outputs.0.tensor", "hidden state");
    expect_text(&run, "operators.1.label", "optimizer step");
}

Test(annotations, nvtx_marks_steps_in_every_form) {
    expect_steps("pushed", "nvtx", "Train step */forward/layer *");
    expect_steps("wide", "nvtx", u8"step \u2116/forward/layer *");
    expect_steps("marked", "nvtx", "forward/layer *");
    expect_steps("ended_elsewhere", "nvtx", "ProfilerStep#5/forward/layer *");
    expect_steps("registered", "nvtx", "step */forward/layer *");
    expect_steps("nested_steps", "nvtx", "iteration */step/forward/layer *");
}

Test(annotations, a_bare_preload_gets_nvtx_too) {
    Run run = run_preloaded(&(Job){.program = "annotated", .args = "pushed"});
    expect_text(&run, "steps.source", "nvtx");
}

Test(annotations, another_nvtx_tool_keeps_its_variable) {
    const char *tool = build_path("tests/programs/mocks/libnvtx_tool.so");
    Run run = run_checked(&(Job){
        .program = "annotated", .args = "pushed", .env = text("NVTX_INJECTION64_PATH=%s", tool)});
    expect_clean(&run);
    expect_contains(run.out, "the other tool is attached");
}

Test(annotations, change_nothing_without_firstnan_or_without_cuda) {
    Job job = {.program = "annotated", .args = "header"};
    Run alone = run_alone(&job);
    expect_status(&alone, 0);
    cr_assert_str_eq(run_checked(&job).out, alone.out);

    job.args = "without_cuda";
    Run preloaded = run_preloaded(&job);
    cr_assert_str_eq(preloaded.out, run_alone(&job).out);
    cr_assert_str_eq(preloaded.out, "1\n-2\n"); // one thread, and no tracking of ranges
    cr_assert_null(preloaded.report);
}

Test(annotations, the_header_works_at_a_fixed_address_and_in_a_plugin) {
    Job job = {.program = "header_user", .args = build_path("tests/programs/libheader_user.so")};
    Run alone = run_alone(&job);
    expect_status(&alone, 0);
    Run run = run_checked(&job);
    expect_clean(&run);
    expect_text(&run, "steps.source", "header");
    expect_number(&run, "steps.count", 3);
}

Test(annotations, a_check_finds_what_no_op_has_read) {
    Run run = run_checked(&(Job){.program = "annotated", .args = "check_upload"});
    expect_status(&run, STATUS_BAD);
    expect_first_bad(&run, "firstnan_check", 1);
    cr_assert_eq(report_length(&run, "findings"), 1);
    expect_text(&run, "first_bad.output.name", "batch");
    expect_number(&run, "first_bad.output.first_index", 2);
    expect_text(&run, "first_bad.cause", "uploaded");
    expect_text(&run, "first_bad.site.stack.0.function", "check_upload");
}

Test(annotations, a_wrong_check_is_reported_and_harms_nothing) {
    Run run = run_checked(&(Job){.program = "annotated", .args = "check_wrongly"});
    expect_status(&run, STATUS_INCOMPLETE);
    expect_number(&run, "coverage.ops", 6);
    expect_number(&run, "coverage.checked", 1);
    expect_contains(report_text(&run, "coverage.unchecked.0.reason"), "within one allocation");
    cr_assert_eq(report_length(&run, "api_errors"), 0);
}
