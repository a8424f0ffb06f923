// No subcommand destroys a file, and no old verdict stands for a new run.
#include <unistd.h>

#include "base/file.h"
#include "reports/delivery/launcher.h"
#include "reports/delivery/output_kind.h"
#include "reports/delivery/output_path.h"
#include "reports/json/write.h"
#include "reports/render/render.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/tool/command.h"

TestSuite(outputs, .init = command_set_up, .fini = scratch_leave, .timeout = 60);

static void assert_changes_nothing(const char *command, const char *says) {
    const char *list = "ls -A; cat * 2>/dev/null | cksum";
    const char *before = shell("%s", list).out;
    Outcome outcome = shell("%s", command);
    assert_status(outcome, 125);
    assert_contains(outcome.err, says);
    assert_equal(shell("%s", list).out, before);
}

Test(outputs, no_writer_replaces_a_file_of_another_kind) {
    shell("printf 'a\\0b' >model.bin; ln -s model.bin soft; ln model.bin hard; "
          "printf 'clean:\\n\\trm x\\n' >Makefile; echo '{\"format\": 1}' >config.json");
    const char *writers[] = {"-o $f touch ran",       "--html $f touch ran",
                             "--trace $f touch ran",  "merge bad.json -o $f",
                             "report bad.json -o $f", "report bad.json --format junit -o $f"};
    const char *files[] = {"leave", "model.bin", "soft", "hard", "Makefile", "config.json"};
    for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
        for (size_t j = 0; j < sizeof files / sizeof *files; j++) {
            assert_changes_nothing(text_format("f=%s; firstnan %s", files[j], writers[i]),
                                   text_format("%s, which is no", files[j]));
        }
    }
    assert_changes_nothing("firstnan --trace ./leave 10", "firstnan --trace ops.jsonl ./leave ...");
    assert_changes_nothing("firstnan --trace ./leave", "was taken as the value of --trace");
    assert_changes_nothing("firstnan --html bad.json true", "is no HTML report");
    assert_changes_nothing("FIRSTNAN_DUMP_FOLDER=soft firstnan --dump a:1 true", "no folder");
}

Test(outputs, no_writer_replaces_an_input_or_another_output) {
    shell("touch empty; ln bad.json hard; ln -s bad.json soft; ln -s new dangling");
    const char *inputs[] = {"-o empty --suppressions ./empty true", "-o bad.json cat <hard",
                            "merge clean.json soft -o hard", "report soft -o ../work/bad.json"};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        shell("sed -i 's/\"pid\": 41/\"pid\": 42/' clean.json");
        assert_changes_nothing(text_format("firstnan %s", inputs[i]), "this command's inputs");
    }
    assert_changes_nothing("firstnan --html new --trace ./dangling true", "the HTML goes there");
    assert_changes_nothing("firstnan -o empty echo a >>empty", "own output goes there");
}

Test(outputs, a_command_that_names_the_report_can_be_run_again) {
    for (int i = 0; i < 2; i++) {
        assert_status(shell("firstnan -o r.json sh -c './leave clean' --to r.json --to=r.json"), 0);
    }
    assert_changes_nothing("firstnan -o leave cat leave", "is no report");
}

Test(outputs, a_ranks_report_is_replaced_by_that_rank_alone) {
    for (unsigned rank = 0; rank < 3; rank++) {
        Report report = rank == 0 ? bad_report() : clean_report();
        placement_to_ranks((Placement){.rank = {true, rank}, .world_size = 3}, &report.ranks);
        save(report, text_format("r.%u.json", rank));
    }
    assert_changes_nothing("firstnan merge -o r.*.json", "merge -o job.json r.0.json r.1.json");
    assert_changes_nothing("firstnan merge r.1.json r.2.json -o r.0.json", "rank's own report");
    assert_changes_nothing("firstnan merge -o bad.json clean.json", "own report");
    assert_changes_nothing("firstnan -o r.0.json true", "another rank's report");
    assert_status(shell("firstnan merge -o job.json r.1.json && firstnan merge -o job.json r.*"),
                  0);
    assert_status(shell("PMI_RANK=0 PMI_SIZE=3 firstnan -o r.json true"), 67);
    cr_assert_eq(load("r.0.json").findings.count, 0);
}

Test(outputs, each_output_is_known_as_its_own_kind_alone) {
    seed_random(12);
    for (int round = 0; round < 40; round++) {
        Report report = round == 0 ? clean_report() : random_report(1 + round % 8);
        const RenderOptions options = {0};
        const char *texts[] = {[OUTPUT_REPORT] = report_to_json(&report),
                               [OUTPUT_HTML] = render_html(&report, &options),
                               [OUTPUT_TEXT] = render_text(&report, &options),
                               [OUTPUT_JUNIT] = render_junit(&report, &options),
                               [OUTPUT_MARKDOWN] = render_markdown(&report, &options)};
        for (OutputKind written = 0; written <= OUTPUT_MARKDOWN; written++) {
            for (OutputKind kind = 0; texts[written] && kind <= OUTPUT_MARKDOWN; kind++) {
                cr_assert(file_replace("out", texts[written]));
                cr_assert_eq(!output_kind_objection(kind, "out"), kind == written, "%.2000s",
                             texts[written]);
            }
        }
    }
}

static const char *verdicts(void) {
    return shell("grep -o '^  \"verdict.*' firstnan*.json | tr -d '\", '; "
                 "grep -o '<title>firstnan: [a-z]*' p*.html | sed 's/<.* //'")
        .out;
}

// `job NAME` starts a run that leaves that report, and goes on until there is a file NAME.off.
static const char job[] =
    "job() { firstnan --html p.html sh -c \"./leave $1; touch $1.on; "
    "until test -e $1.off; do sleep .01; done\" & "
    "until test -e $1.on && test -s p.html; do sleep .01; done; }; rm -f *.on *.off firstnan* p*";

Test(outputs, jobs_that_overlap_keep_both_reports_whichever_ends_first) {
    const char *endings[] = {"touch bad.off; wait $first; touch clean.off",
                             "touch clean.off; wait $!; touch bad.off"};
    for (size_t i = 0; i < 2; i++) {
        Outcome outcome = shell("%s; job bad; first=$!; job clean; %s; wait", job, endings[i]);
        assert_contains(outcome.err, "firstnan.json is in use by another firstnan");
        assert_contains(outcome.err, "report: firstnan-2.json and p-2.html\n");
        assert_equal(verdicts(), "firstnan-2.json:verdict:clean\nfirstnan.json:verdict:bad\n"
                                 "p-2.html:clean\np.html:bad\n");
    }
    assert_status(shell("firstnan --html p.html ./leave clean"), 0);
    cr_assert_eq(load("firstnan.json").findings.count, 0);
    assert_no_litter();
}

Test(outputs, the_worst_of_jobs_that_overlap_ends_up_at_the_path) {
    static const char *const cases[][4] = {{"clean", "bad", "clean", "bad"},
                                           {"half", "bad", "incomplete", "bad"},
                                           {"clean", "half", "clean", "incomplete"}};
    const char *endings[] = {"touch $a.off; wait $first; touch $b.off",
                             "touch $b.off; wait $!; touch $a.off"};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        const char *const *given = cases[i / 2], *better = given[2], *worse = given[3];
        Outcome outcome = shell("%s; a=%s b=%s; job $a; first=$!; job $b; %s; wait", job, given[0],
                                given[1], endings[i % 2]);
        assert_contains(outcome.err, "/firstnan-3.json\n");
        assert_equal(verdicts(),
                     text_format("firstnan-2.json:verdict:%s\nfirstnan-3.json:verdict:%s\n"
                                 "firstnan.json:verdict:%s\np-2.html:%s\np-3.html:%s\np.html:%s\n",
                                 worse, better, worse, worse, better, worse));
    }
    assert_no_litter();
}

Test(outputs, a_job_that_lost_the_path_takes_it_back_if_it_ends_worse) {
    shell("%s; job bad; job half; touch half.off; wait $!; touch bad.off; wait", job);
    cr_assert_eq(load("firstnan.json").findings.count, 1);
    assert_contains(verdicts(), "p.html:bad\n");
}

Test(outputs, a_second_runs_name_does_not_pass_for_a_ranks) {
    static const char *const cases[][2] = {{"/a/firstnan.0.json", "/a/firstnan-2.0.json"},
                                           {"/a/n.rank7.json", "/a/n-2.rank7.json"},
                                           {"/a/rank_7.json", "/a/2-rank_7.json"},
                                           {"/a.1/gpt2.json", "/a.1/gpt2-2.json"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_equal(output_path_beside(cases[i][0], 2), cases[i][1]);
    }
    shell("export PMI_RANK=0 PMI_SIZE=2; firstnan sh -c "
          "'until test -s firstnan.0.json; do sleep .01; done; firstnan ./leave clean'");
    assert_equal(shell("ls firstnan*").out, "firstnan-2.0.json\nfirstnan.0.json\n");
}

Test(outputs, a_file_that_the_program_puts_at_the_path_stays) {
    Outcome outcome = shell("firstnan -o a.json sh -c './leave bad; "
                            "until test -s a.json; do sleep .01; done; echo mine >a.json'");
    assert_status(outcome, 66);
    assert_equal(contents_of("a.json"), "mine\n");
    cr_assert_eq(load("a-2.json").findings.count, 1);
}

// A limit on the size of files stands for the full disk.
Test(outputs, no_old_verdict_stands_on_a_full_disk) {
    const char *commands[][2] = {{"--html out.html true", "firstnan.json out.html"},
                                 {"merge bad.json -o job.json", "job.json"},
                                 {"report bad.json -o out.html", "out.html"}};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        shell("firstnan --html out.html ./leave clean; firstnan merge clean.json -o job.json; "
              "ln -f firstnan.json baseline.json");
        assert_status(shell("ulimit -f 0; firstnan %s 2>/dev/null", commands[i][0]), 125);
        assert_equal(shell("cat %s", commands[i][1]).out, "");
        assert_status(shell("firstnan gate baseline.json"), 0);
    }
}
