// No process of the command goes unchecked in silence, and no finding or file is lost.
#include <string.h>

#include "tests/e2e/harness.h"

static const char *mock(const char *name) {
    return build_path(text("tests/programs/mocks/%s", name));
}

// The script has no single quotes.
static Run run_script(const char *script) {
    return run_alone(
        &(Job){.program = "/bin/sh",
               .args = text("-c '%s'", script),
               .env = text("firstnan=%s library=%s program=%s starter=%s static=%s own=%s",
                           build_path("tool/firstnan"), build_path("inject/libfirstnan.so"),
                           program_path("endings"), mock("starter"), mock("starter-static"),
                           mock("libnvtx_tool.so"))});
}

// `options` are firstnan's, and it runs a healthy program before the script.
static Run run_after_healthy(const char *options, const char *script) {
    return run_script(
        text("cat >job <<\"END\"\n$program work\n%s\nEND\n$firstnan %s sh job", script, options));
}

static const char *const starting_calls[] = {"execv",        "execvpe", "execle", "execlp",
                                             "fexecve",      "handler", "vfork",  "posix_spawn",
                                             "posix_spawnp", "system",  "popen",
#if __GLIBC_PREREQ(2, 34)
                                             "execveat"
#endif
};

Test(escapes, the_preload_and_the_settings_cross_every_exec_and_spawn) {
    for (size_t i = 0; i < sizeof starting_calls / sizeof *starting_calls; i++) {
        Run run = run_after_healthy("--method scan",
                                    text("BAD=1 $starter %s $program work", starting_calls[i]));
        expect_status(&run, STATUS_BAD);
        expect_number(&run, "coverage.checked", 2);
        expect_text(&run, "operators.1.method", "inferred");
    }
}

Test(escapes, a_replaced_environment_gains_only_what_it_lacks) {
    Run run = run_after_healthy("--steps 1:9", "env -i A=b FIRSTNAN_STEPS=2 LD_PRELOAD=$own "
                                               "printenv A FIRSTNAN_STEPS LD_PRELOAD\n"
                                               "env -i printenv program || echo none");
    expect_clean(&run);
    expect_contains(run.out, text("\nb\n2\n%s:/", mock("libnvtx_tool.so")));
    expect_contains(run.out, "/libfirstnan.so\nnone\n");
}

Test(escapes, a_nested_firstnan_keeps_its_own_processes) {
    Run run =
        run_after_healthy("", "BAD=1 $firstnan -o in.json $starter execv $program work; echo $?");
    expect_clean(&run);
    cr_assert_str_eq(run.out, "one\nnan\n66\n");
}

Test(escapes, a_static_program_is_named_however_it_is_started) {
    for (size_t i = 0; i < sizeof starting_calls / sizeof *starting_calls; i++) {
        Run run = run_after_healthy("", text("$starter %s $static x; true", starting_calls[i]));
        expect_status(&run, STATUS_INCOMPLETE);
        expect_contains(report_text(&run, "problems.0"),
                        "starter-static was not checked, since it is statically linked");
    }
    Run run = run_after_healthy("", "$static; $static; true");
    expect_contains(run.err, "pass --ignore-process starter-static\n");
    cr_assert(!strstr(run.err, "were lost") && !strstr(run.err, "--error-exitcode"), "%s", run.err);
    run = run_after_healthy("--ignore-process \"*-static\"",
                            "$static; ldd /bin/sh; ldconfig -V; true");
    expect_clean(&run);
    expect_contains(run.err, "ignored    /");
}

Test(escapes, an_ignored_process_stays_on_record) {
    Run run =
        run_script("$firstnan --ignore-process \"*-static\" sh -c \"$static; $program work\"; "
                   "$firstnan merge firstnan.json -o job.json; $firstnan report job.json; "
                   "$firstnan gate job.json");
    expect_clean(&run);
    expect_text(&run, "unchecked_processes.0.name", "starter-static");
    expect_contains(run.out, text("ignored    %s was not checked", mock("starter-static")));
    expect_contains(run.out, text("note: ignored: %s was not checked", mock("starter-static")));
}

Test(escapes, a_static_launcher_is_no_escape_once_its_process_loads_the_library) {
    Run run = run_script("$firstnan $static $program work");
    expect_clean(&run);
    for (size_t i = 0; i < sizeof starting_calls / sizeof *starting_calls; i++) {
        run = run_after_healthy("", text("$starter %s $static /bin/true", starting_calls[i]));
        expect_clean(&run);
    }
    run = run_after_healthy("", "echo exec $static >b; $static /bin/sh b; true");
    expect_status(&run, STATUS_INCOMPLETE);
}

Test(escapes, an_exec_with_a_wild_pointer_fails_as_it_does_alone) {
    Run run = run_after_healthy("", "$starter faults x y");
    expect_clean(&run);
}

Test(escapes, a_setuid_program_and_a_script_for_a_static_one_are_named) {
    Run run = run_after_healthy("", "echo \\#!$static >script; chmod +x script; ./script; true");
    expect_contains(report_text(&run, "problems.0"), "./script was not checked");
    if (run_script("touch a; chown 1 a").status != 0) {
        cr_skip_test("needs to give a file away");
    }
    run = run_after_healthy("", "cp /bin/true other; chown 1 other; chmod u+s other; ./other");
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(report_text(&run, "problems.0"), "since it runs setuid");
}

Test(escapes, a_process_that_outlives_the_command_is_named_unless_it_soon_ends) {
    const char *daemon = "setsid sleep 4 >/dev/null 2>&1 & sleep 0.1";
    Run run = run_after_healthy("", daemon);
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(report_text(&run, "problems.0"), "(sleep) was still running");
    expect_contains(run.err, "pass --ignore-process sleep\n");
    run = run_after_healthy("--ignore-process sleep --ignore-process setsid", daemon);
    expect_clean(&run);
    run = run_after_healthy("", "sleep 0.1 &");
    expect_clean(&run);
    run = run_script("sleep 4 >/dev/null 2>&1 & exec $firstnan $program work");
    expect_clean(&run);
}

Test(escapes, a_cleaned_temporary_folder_loses_no_finding_and_is_never_clean) {
    const char *cleanings[] = {"rm -r $FIRSTNAN_PARTS", "rm $FIRSTNAN_PARTS/*",
                               "rm $FIRSTNAN_PARTS/*.json", "truncate -s 0 $FIRSTNAN_PARTS/*.json"};
    for (size_t i = 0; i < sizeof cleanings / sizeof *cleanings; i++) {
        Run run = run_after_healthy("", text("%s; $program work", cleanings[i]));
        expect_status(&run, STATUS_INCOMPLETE);
        run =
            run_after_healthy("", text("%s; BAD=1 $program work; %s", cleanings[i], cleanings[i]));
        expect_first_bad(&run, "divide", 1);
    }
}

Test(escapes, a_bare_preload_destroys_no_file_and_leaks_no_secret) {
    Run run = run_script("echo weights | tee model >\"##[error]\"; BAD=1 FIRSTNAN_OUTPUT=model "
                         "FIRSTNAN_TRACE=\"##[error]\" LD_PRELOAD=$library $program work; "
                         "cat model \"##[error]\"; mv model-2 firstnan.json");
    cr_assert_str_eq(run.out, "nan\nweights\nweights\n");
    expect_first_bad(&run, "divide", 1);
    expect_text(&run, "process.command.1", "***");
    expect_contains(run.err, "/model-2\n");
    expect_contains(run.err, "/\\x23#[error], which is no trace");
}
