// `firstnan run` from a shell: verdicts, exit statuses, options, paths and the preload.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/unit/reports/samples.h"
#include "tests/unit/tool/command.h"

TestSuite(run, .init = command_set_up, .fini = scratch_leave, .timeout = 60);

static void assert_refused(const char *command, const char *message) {
    Outcome outcome = shell("%s touch started", command);
    assert_status(outcome, 125);
    assert_contains(outcome.err, message);
    cr_assert_neq(access("started", F_OK), 0, "%s started the program", command);
    assert_no_litter();
}

Test(run, exit_statuses) {
    const struct {
        const char *arguments;
        int status;
    } cases[] = {
        {"./leave clean", 0},
        {"run -- ./leave bad", 66},
        {"./leave half", 67},
        {"./leave clean half bad", 66},
        {"--min-coverage 50 ./leave half", 0},
        {"--min-coverage=50.01 ./leave half", 67},
        {"--min-coverage 0 true", 67},
        {"--error-exitcode 9 ./leave bad", 9},
        {"--error-exitcode 9 ./leave half", 67},
        {"--error-exitcode 0 ./leave bad", 0},
        {"--error-exitcode 0 true", 0},
        {"sh -c './leave bad; exit 3'", 3},
        {"--error-exitcode 0 sh -c './leave clean; exit 255'", 255},
        {"sh -c 'exit 127'", 127},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = shell("firstnan %s", cases[i].arguments);
        cr_assert_eq(outcome.status, cases[i].status, "%s gave %d", cases[i].arguments,
                     outcome.status);
        assert_contains(outcome.err, "firstnan: report: firstnan.json\n");
    }
    assert_no_litter();
}

Test(run, a_command_without_cuda_is_incomplete) {
    assert_contains(shell("firstnan true").err, "no CUDA was seen");
    assert_contains(contents_of("firstnan.json"), "\"verdict\": \"incomplete\"");
    assert_contains(contents_of("firstnan.json"), "statically linked or setuid");
}

Test(run, one_report_covers_every_process) {
    const char *pid = shell("firstnan sh -c 'printf $$; ./leave clean & ./leave bad; wait; exit 4' "
                            "--method ''")
                          .out;
    Report report = load("firstnan.json");
    cr_assert(report.operators.count == 3 && report.devices.count == 1);
    cr_assert(report.process.finished && report.process.exit_code == 4);
    assert_equal(text_format("%d", report.process.pid), pid);
    cr_assert_eq(report.process.command.count, 5);
    assert_equal(report.process.command.items[3], "--method");
    assert_equal(report.operators.items[report_first_bad(&report)->operator_index].name, "softmax");
}

Test(run, a_damaged_or_unfinished_part_is_never_clean) {
    Outcome outcome = shell("head -c 99 clean.json >cut.json; firstnan ./leave clean cut");
    assert_status(outcome, 67);
    assert_contains(outcome.err, "(cut.json) cannot be read: line");

    Report killed = clean_report();
    killed.process.finished = false;
    save(killed, "killed.json");
    outcome = shell("firstnan ./leave clean killed");
    assert_status(outcome, 67);
    assert_contains(outcome.err, "process 41 (./train) ended before its last report");

    outcome = shell("firstnan sh -c './leave clean; rm -r \"$FIRSTNAN_PARTS\"'");
    assert_status(outcome, 67);
    assert_contains(unwrapped(outcome.err), "cannot be read: No such file");
}

Test(run, a_half_written_temporary_file_is_not_a_part) {
    assert_status(shell("firstnan sh -c './leave clean; echo { >\"$FIRSTNAN_PARTS/.a.tmp\"'"), 0);
    assert_no_litter();
}

Test(run, the_program_keeps_its_input_output_and_descriptors) {
    assert_equal(shell("echo hello | firstnan cat").out, "hello\n");
    assert_equal(shell("firstnan ls /proc/self/fd").out, shell("ls /proc/self/fd").out);
    assert_status(shell("firstnan ./leave bad <&- >&- 2>&-"), 66);
    cr_assert_eq(load("firstnan.json").findings.count, 1);
}

Test(run, flags_override_variables_and_reach_the_library) {
    assert_status(shell("FIRSTNAN_MIN_COVERAGE=50 FIRSTNAN_OUTPUT=a.json firstnan ./leave half"),
                  0);
    cr_assert_eq(load("a.json").min_coverage, 50);
    Outcome outcome = shell("FIRSTNAN_METHOD=wrong FIRSTNAN_OUTPUT=b.json firstnan -o c.json "
                            "--method scan --min-coverage 5 "
                            "printenv FIRSTNAN_METHOD FIRSTNAN_MIN_COVERAGE");
    assert_equal(outcome.out, "scan\n5\n");
    cr_assert(access("b.json", F_OK) != 0 && access("c.json", F_OK) == 0);
}

Test(run, wrong_options_are_refused_before_the_program_starts) {
    assert_refused("firstnan --frobnicate", "unknown option '--frobnicate'");
    assert_refused("firstnan -o a.json -xy", "unknown option '-xy'");
    assert_refused("firstnan --method probe", "--method must be auto or scan, not 'probe'");
    assert_refused("firstnan --min-coverage 101", "from 0 to 100, not '101'");
    assert_refused("firstnan --error-exitcode 256", "from 0 to 255, not '256'");
    assert_refused("firstnan --error-exitcode -1", "from 0 to 255, not '-1'");
    assert_refused("firstnan --error-exitcode=", "from 0 to 255, not ''");
    assert_refused("FIRSTNAN_MIN_COVERAGE=all firstnan", "FIRSTNAN_MIN_COVERAGE must be");
    assert_refused("firstnan -o #", "-o needs a value");
    assert_refused("firstnan #", "no command to run");
    assert_refused("firstnan run -- #", "no command to run");
    cr_assert_neq(access("firstnan.json", F_OK), 0);
}

Test(run, unusable_paths_are_refused_before_the_program_starts) {
    assert_refused("firstnan -o .", "Is a directory");
    assert_refused("firstnan -o absent/a.json", "absent/a.json: No such file or directory");
    assert_refused("firstnan -o ''", "--output must be");
    assert_refused("firstnan -o '%q{NO_SUCH_VARIABLE}'", "is not set");
    assert_refused("TMPDIR=absent firstnan", "cannot make a temporary folder in absent");
}

Test(run, reserved_words_can_still_be_run_as_programs) {
    const char *words[] = {"report", "gate", "merge", "doctor"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        assert_refused(text_format("firstnan %s", words[i]),
                       text_format("use 'firstnan -- %s'", words[i]));
        assert_status(shell("cp leave ../prefix/bin/%s; firstnan -- %s clean", words[i], words[i]),
                      0);
    }
}

Test(run, help_and_version_go_to_standard_output) {
    assert_contains(shell("firstnan --help").out, "Examples:");
    assert_status(shell("firstnan run -h"), 0);
    assert_equal(shell("firstnan --version").out, "firstnan " FIRSTNAN_VERSION "\n");
}

Test(run, a_command_that_cannot_start_leaves_the_old_report) {
    shell("cp clean.json firstnan.json");
    assert_status(shell("firstnan ./absent"), 127);
    assert_status(shell("firstnan ./clean.json"), 126);
    assert_status(shell("firstnan ../tmp"), 126);
    assert_contains(shell("firstnan leave").err, "did you mean './leave'?");
    assert_equal(contents_of("firstnan.json"), contents_of("clean.json"));
    assert_no_litter();
}

Test(run, paths_are_expanded_and_survive_a_change_of_directory) {
    assert_status(shell("JOB=7 TMPDIR=../tmp firstnan -o 'a b.%%q{JOB}%%%%' "
                        "sh -c 'mkdir deep; cd deep; ../leave ../clean'"),
                  0);
    cr_assert_eq(load("a b.7%").operators.count, 1);
}

Test(run, a_stream_gets_exactly_one_report) {
    assert_status(shell("mkfifo fifo; cat fifo >got & firstnan -o fifo ./leave bad; wait"), 0);
    cr_assert_eq(load("got").findings.count, 1);
    assert_contains(shell("firstnan -o /dev/fd/1 echo hello").out, "hello\n{\n  \"format\": 1,");
}

Test(run, a_report_that_its_path_refuses_at_the_end_is_kept) {
    Outcome outcome =
        shell("mkdir out; firstnan -o out/a.json sh -c "
              "'./leave bad; until test -e out/a.json; do sleep 0.01; done; rm -r out'");
    assert_status(outcome, 125);
    assert_contains(outcome.err, "cannot write the report to");
    assert_contains(outcome.err, "bad: softmax");
    assert_contains(outcome.err, "/merged.json\n");
    assert_contains(shell("cat ../tmp/*/merged.json").out, "\"verdict\": \"bad\"");
}

Test(run, hostile_bytes_stay_text) {
    Report report = bad_report();
    report.operators.items[1].name = strdup("k\x1b[2J\nfirstnan: clean\xff");
    save(report, "hostile.json");
    Outcome outcome = shell("touch '\xfe\"\x1b'; firstnan sh -c './leave hostile' '\xfe\"\x1b'");
    assert_contains(outcome.err, "bad: k\\x1b[2J\\x0afirstnan: clean");
    assert_equal(load("firstnan.json").process.command.items[3], u8"\ufffd\"\x1b");
    assert_contains(shell("firstnan './a\x1b\n'").err, "cannot run './a\\x1b\\x0a'");
}

Test(run, the_users_preload_stays_first) {
    const char *users = shell("cp '%s' users.so; printf $PWD/users.so", built("libempty.so")).out;
    const char *list = shell("LD_PRELOAD=%s firstnan printenv LD_PRELOAD", users).out;
    assert_equal(list, shell("echo %s:$(realpath ../prefix/lib/libfirstnan.so)", users).out);
}

Test(run, the_library_is_found_near_the_real_executable) {
    const char *places[] = {"prefix/lib", "prefix/lib/firstnan", "prefix/inject"};
    shell("ln -s ../prefix/bin/firstnan linked");
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        shell("mkdir -p ../%s; cp '%s' ../%s/libfirstnan.so", places[i], built("libempty.so"),
              places[i]);
        assert_contains(shell("./linked cat /proc/self/maps").out,
                        text_format("%s/libfirstnan.so", places[i]));
    }
    shell("rm -r ../prefix/lib ../prefix/inject");
    assert_refused("firstnan", "cannot find libfirstnan.so");
}

Test(run, the_library_loads_from_a_path_that_ld_preload_cannot_hold) {
    const char *folders[] = {"a b", "a:b", "$LIB"};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        shell("cp -r ../prefix '%s'", folders[i]);
        assert_contains(shell("'./%s/bin/firstnan' cat /proc/self/maps", folders[i]).out,
                        text_format("%s/lib/libfirstnan.so", folders[i]));
    }
    assert_refused("TMPDIR='a b' 'a b/bin/firstnan'", "move firstnan or change TMPDIR");
}

Test(run, wrong_controls_are_refused) {
    assert_refused("firstnan --steps 9:5", "--steps must be FIRST:LAST");
    assert_refused("firstnan --fail-on warning", "--fail-on must be error or any, not 'warning'");
    assert_refused("firstnan --include a --include ''", "--include must be a pattern");
    assert_refused("firstnan --exclude 'a;;b'", "--exclude must be a pattern");
    assert_refused("FIRSTNAN_STOP=yes firstnan", "FIRSTNAN_STOP must be 0 or 1");
    assert_refused("firstnan --trace absent/ops", "cannot write the trace to");
    assert_refused("firstnan --trace /dev/stderr", "it is no regular file");
    assert_refused("firstnan --trace firstnan.json", "the JSON goes there");
}

Test(run, a_trace_is_emptied_unless_another_run_is_using_it) {
    const char *line = "{\"op\": \"a\", \"call\": 1, \"calls\": 1, \"operator\": 0}\n";
    setenv("line", line, true);
    assert_status(shell("printf \"$line\" >ops; firstnan --trace ops sh -c "
                        "'printf \"$line\" >>ops; firstnan -o inner.json --trace ops true'"),
                  67);
    assert_equal(contents_of("ops"), line);
}

Test(run, html_is_written_beside_the_json) {
    Outcome outcome = shell("NAME=page firstnan --html '%%q{NAME}.html' ./leave bad");
    assert_status(outcome, 66);
    assert_contains(outcome.err, "firstnan: report: firstnan.json and page.html\n");
    assert_contains(contents_of("page.html"), "<title>firstnan: bad, NaN in softmax</title>");
    assert_no_litter();
}

Test(run, an_old_page_does_not_outlive_the_start_of_a_run) {
    shell("firstnan --html page.html ./leave clean");
    assert_status(
        shell("firstnan --error-exitcode 0 --html page.html timeout 60 sh -c "
              "'until grep -q \"<title>firstnan: incomplete\" page.html; do sleep .1; done'"),
        0);
}

Test(run, html_that_cannot_be_written_is_an_error) {
    assert_refused("firstnan --html ''", "--html must be a file's path");
    assert_refused("firstnan --html absent/page.html", "cannot write the report to");
    assert_refused("firstnan --html ../work/firstnan.json", "the JSON goes there");
    Outcome outcome = shell("firstnan --html /dev/full ./leave clean");
    assert_status(outcome, 125);
    assert_contains(outcome.err, "cannot write the HTML report to /dev/full: No space");
    assert_contains(outcome.err, "firstnan: report: firstnan.json\n");
}
