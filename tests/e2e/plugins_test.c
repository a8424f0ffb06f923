// Libraries that a program opens itself are checked, and reach the functions that they would alone.
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/harness.h"

enum {
    COPIES = 5,
    PLUGINS = 7
};

static const char *plugin(const char *name) {
    return build_path(text("tests/programs/%s_plugin.so", name));
}

static const char *both_plugins(void) {
    return text("%s %s", plugin("first"), plugin("second"));
}

Test(plugins, that_come_and_go_keep_their_own_operators) {
    Run run = run_checked(
        &(Job){.program = "plugin_host", .args = text("%s %s", both_plugins(), both_plugins())});
    expect_first_bad(&run, "invert", 2);
    expect_text(&run, "first_bad.stack.0.module", plugin("second"));
    expect_text(&run, "first_bad.path.0.op", "cublasSgemm");
    cr_assert_eq(report_length(&run, "operators"), 4);
}

// Alone in its process, the plug-in brings the runtime too, and so that is deep-bound as well.
Test(plugins, are_checked_however_they_are_bound) {
    static const char *const bindings[] = {"BINDING=deep", "BINDING=deep,lazy",
                                           "BINDING=deep STEP_EARLY=1", "FIND_NEXT=1",
                                           "BINDING=deep FIND_NEXT=1"};
    for (size_t i = 0; i < sizeof bindings / sizeof *bindings; i++) {
        Run run = run_checked(
            &(Job){.program = "plugin_host", .args = plugin("first"), .env = bindings[i]});
        expect_first_bad(&run, "invert", 1);
        expect_text(&run, "first_bad.path.0.op", "cublasSgemm");
        expect_number(&run, "coverage.checked", strstr(bindings[i], "EARLY") ? 4 : 2);
        cr_assert_not(has_text(run.err, "without passing"), "%s", run_describe(&run));
    }
}

Test(plugins, opened_with_deepbind_after_others_have_their_library_calls_checked) {
    Run run = run_checked(
        &(Job){.program = "plugin_host", .args = both_plugins(), .env = "BINDING=deep,lazy"});
    expect_first_bad(&run, "invert", 1);
    expect_number(&run, "coverage.ops", 4);
    expect_number(&run, "coverage.checked", 4);
}

Test(plugins, that_cannot_be_hooked_are_named) {
    Run run = run_checked(
        &(Job){.program = "plugin_host_profiled", .args = both_plugins(), .env = "BINDING=deep"});
    expect_contains(text("%s", cJSON_PrintUnformatted(run.report)),
                    "second_plugin.so can call cublas");
}

// Another process of the run is healthy, and this one's CUDA calls all go unseen.
Test(plugins, that_escape_whole_still_make_the_run_incomplete) {
    require_simulator();
    static const char *const escapes[][2] = {{"deep", "plugin_host_profiled"},
                                             {"apart", "plugin_host"}};
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        Run run = run_checked(
            &(Job){.args = text("sh -c '%s --steps 1 && BINDING=%s %s %s'", program_path("train"),
                                escapes[i][0], program_path(escapes[i][1]), plugin("first"))});
        expect_status(&run, STATUS_INCOMPLETE);
    }
}

Test(plugins, with_a_driver_in_another_namespace_make_the_run_incomplete) {
    require_simulator(); // NVIDIA does not say whether a second copy of its driver works
    Run run = run_checked(
        &(Job){.program = "plugin_host", .args = both_plugins(), .env = "BINDING=apart"});
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(run.err, "dlmopen");
}

static const char *opening(const char *how, int copy) {
    return text(" %s %s", how, build_path(text("tests/programs/private_copies/caller%d.so", copy)));
}

static const char *expect_same_as_alone(const char *arguments) {
    Job job = {.program = build_path("tests/programs/private_copies/host"), .args = arguments};
    Run alone = run_alone(&job), preloaded = run_preloaded(&job);
    expect_status(&alone, 0);
    expect_status(&preloaded, 0);
    cr_assert_str_eq(preloaded.out, alone.out, "alone:\n%sunder firstnan:\n%s%s", alone.out,
                     preloaded.out, run_describe(&preloaded));
    return alone.out;
}

static const char *reaching(int copy) {
    return text("early %1$d, direct %1$d, table %1$d, dlsym %1$d, statuses 0, NCCL absent, "
                "jump %1$d, status 0\n",
                copy);
}

Test(plugins, reach_their_private_copies) {
    const char *arguments = "", *expected = "";
    for (int copy = 1; copy <= COPIES; copy++) {
        arguments = text("%s%s", arguments, opening("-", copy));
        expected = text("%s%s", expected, reaching(copy));
    }
    cr_assert_str_eq(expect_same_as_alone(arguments), text("%s%s", expected, expected));
}

Test(plugins, reach_the_version_that_they_were_linked_with) {
    expect_contains(expect_same_as_alone(text("%s%s", opening("g", 1), opening("g", 2))),
                    "early 2, direct 2, table 2, dlsym 1,");
}

Test(plugins, lend_their_copy_to_their_helpers) {
    expect_contains(expect_same_as_alone(text("%s%s", opening("-", 6), opening("c", 7))),
                    text("%s%s", reaching(3), reaching(4)));
}

Test(plugins, keep_a_global_copy_loaded_while_they_use_it) {
    cr_assert_str_eq(expect_same_as_alone(text("%s%s", opening("gl", 3), opening("-", 4))),
                     text("%1$s%1$s%1$s", reaching(3)));
}

Test(plugins, may_call_from_a_constructor_while_another_thread_does) {
    Run run = run_preloaded(&(Job){.program = build_path("tests/programs/private_copies/host"),
                                   .args = text("%s%s", opening("-", 1), opening("t", 2)),
                                   .env = "SLOW_START=1",
                                   .timeout = 30});
    expect_status(&run, 0);
}

Test(plugins, reach_what_they_would_alone_however_they_are_opened) {
    static const char *const bindings[] = {"-",  "z", "g",  "gz", "d", "dz",
                                           "dg", "c", "cz", "cd", "l", "gl"};
    srand48(11);
    for (int round = 0; round < 40; round++) {
        const char *arguments = "";
        for (int i = 0; i < 6; i++) {
            const char *how = bindings[lrand48() % (sizeof bindings / sizeof *bindings)];
            arguments = text("%s%s", arguments, opening(how, (int)(1 + lrand48() % PLUGINS)));
        }
        expect_same_as_alone(arguments);
    }
}
