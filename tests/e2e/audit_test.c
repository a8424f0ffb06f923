// --audit: what CUPTI saw the GPU run, against what the hooks saw.
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

enum {
    ROUNDS = 20
};

static Run run_audited(Job job) {
    job.program = job.program ? job.program : "audited";
    job.options = text("--audit %s", job.options ? job.options : "");
    Run run = run_checked(&job);
    if (!on_simulator() && strstr(run.err, "no libcupti.so")) {
        cr_skip_test("needs CUPTI");
    }
    return run;
}

static void expect_whole_audit(const Run *run) {
    cr_assert(cJSON_IsNull(report_find(run, "audit.failure")), "%s", run_describe(run));
    for (int i = 0; i < report_length(run, "operators"); i++) {
        cr_assert_gt(report_number(run, text("operators.%d.gpu_seconds", i)), 0, "%s",
                     report_text(run, text("operators.%d.name", i)));
    }
}

Test(audit, counts_the_programs_kernels_and_none_of_its_own) {
    FOR_EACH_METHOD (options) {
        Run run = run_audited((Job){.args = "seen", .options = options});
        expect_clean(&run);
        expect_whole_audit(&run);
        expect_number(&run, "audit.kernels", 2 * ROUNDS);
        cr_assert_eq(report_length(&run, "audit.missed"), 0);
    }
}

// Here the hooks are inside the calls that CUPTI records.
Test(audit, sees_through_the_runtime) {
    Run run = run_audited((Job){.program = "scale", .args = "1 2 3"});
    expect_clean(&run);
    expect_whole_audit(&run);
    expect_number(&run, "audit.kernels", report_number(&run, "coverage.ops"));
}

Test(audit, follows_the_replays_of_a_graph) {
    Run run = run_audited((Job){.args = "replayed"});
    cr_assert_eq(report_length(&run, "audit.missed"), 0);
    expect_number(&run, "audit.kernels", ROUNDS);
}

Test(audit, a_launch_past_the_hooks_is_named_and_keeps_the_run_from_clean) {
    Run run = run_checked(&(Job){.program = "audited", .args = "bypassed"});
    expect_clean(&run);
    run = run_audited((Job){.args = "bypassed"});
    expect_status(&run, STATUS_INCOMPLETE);
    expect_whole_audit(&run);
    expect_number(&run, "audit.kernels", 2 * ROUNDS);
    cr_assert_eq(report_length(&run, "audit.missed"), 1);
    expect_text(&run, "audit.missed.0.name", "hidden");
    expect_number(&run, "audit.missed.0.launches", 3);
    expect_contains(run.err, "hidden");
}

Test(audit, the_variable_works_without_the_command) {
    Run run =
        run_preloaded(&(Job){.program = "audited", .args = "bypassed", .env = "FIRSTNAN_AUDIT=1"});
    if (on_simulator() || cJSON_IsNull(report_find(&run, "audit.failure"))) {
        expect_text(&run, "verdict", "incomplete");
    }
}

Test(audit, says_why_it_could_not_be_done_and_carries_on) {
    static const struct {
        const char *scenario, *setting, *reason;
    } cases[] = {{"seen", "taken", "is using CUPTI"},
                 {"seen", "drops", "dropped"},
                 {"taken_over", "", "taken it over"}};
    require_simulator();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Run run = run_audited((Job){.args = cases[i].scenario,
                                    .env = text("FIRSTNAN_SIM_CUPTI=%s", cases[i].setting)});
        expect_clean(&run);
        expect_contains(report_text(&run, "audit.failure"), cases[i].reason);
        expect_contains(run.err, cases[i].reason);
        cr_assert_eq(report_length(&run, "audit.missed"), 0);
    }
}

// NVIDIA's own CUPTI, if the machine has one, does not work with the simulated driver.
Test(audit, carries_on_without_a_usable_cupti) {
    require_simulator();
    const char *folder = run_alone(&(Job){.program = "audited", .args = "seen"}).directory;
    glob_t found;
    cr_assert_eq(glob(text("%s/libcu[bd][la]*.so.*", simulator_path()), 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *library = found.gl_pathv[i];
        cr_assert_eq(symlink(library, text("%s%s", folder, strrchr(library, '/'))), 0);
    }
    Run run = run_audited((Job){.args = "seen", .env = text("LD_LIBRARY_PATH=%s", folder)});
    expect_clean(&run);
    cr_assert(strcasestr(report_text(&run, "audit.failure"), "cupti"), "%s", run_describe(&run));
}
