// `firstnan merge`, and `firstnan run` as one rank or around several.
#include "base/file.h"
#include "reports/delivery/launcher.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/tool/command.h"

TestSuite(merge_command, .init = command_set_up, .fini = scratch_leave, .timeout = 60);

static void save_rank(const char *path, Report report, Placement placement) {
    placement.rank.is_known = true;
    cr_assert(placement_to_ranks(placement, &report.ranks));
    save(report, path);
}

static void save_two_ranks(void) {
    Report failed = bad_report();
    failed.process.exit_code = 3;
    save_rank("r0.json", clean_report(), (Placement){.rank.number = 0, .world_size = 2, .job = 7});
    save_rank("r1.json", failed, (Placement){.rank.number = 1, .world_size = 2, .job = 7});
}

Test(merge_command, folds_the_notes_that_ranks_share) {
    for (unsigned rank = 0; rank < 3; rank++) {
        Report report = bad_report();
        report.findings.items[0].fate = FATE_CONTAINED;
        report.operators.items[1].rank = (Rank){true, rank};
        *LIST_APPEND(&report.ranks.present) = rank;
        save(report, text_format("masked.%u.json", rank));
    }
    assert_contains(shell("firstnan merge masked.*.json -o job.json").err, "(and 2 other ranks)");
    cr_assert_eq(load("job.json").findings.count, 1);
}

Test(merge_command, gives_the_same_report_in_any_order) {
    save_two_ranks();
    assert_status(shell("firstnan merge r0.json r1.json -o a.json && "
                        "firstnan merge --output=b.json r1.json r0.json && cmp a.json b.json"),
                  0);
    Report job = load("a.json");
    cr_assert(report_verdict(&job) == VERDICT_BAD && job.problems.count == 0);
    cr_assert_eq(job.process.exit_code, 3);
}

Test(merge_command, refuses_what_is_not_one_run_and_keeps_the_old_output) {
    save_two_ranks();
    save_rank("job.json", clean_report(), (Placement){.rank.number = 1, .world_size = 2, .job = 8});
    save_rank("size.json", clean_report(), (Placement){.rank.number = 1, .world_size = 4});
    file_replace("cut.json", "{\"format\": 1,");
    static const char *const cases[][2] = {
        {"r0.json r1.json ./r0.json", "r0.json and ./r0.json both hold rank 0"},
        {"clean.json clean.json", "both hold process 41"},
        {"r0.json job.json", "different runs: the launcher gave their jobs different IDs"},
        {"r0.json size.json", "different runs: their jobs have different numbers of ranks"},
        {"r0.json clean.json", "only one of them has ranks"},
        {"r0.json cut.json", "cut.json"},
        {"r0.json absent.json", "absent.json"},
        {"--wrong r0.json", "--wrong"},
        {"", "report"},
    };
    file_replace("out.json", "old");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Outcome outcome = shell("firstnan merge %s -o out.json", cases[i][0]);
        assert_status(outcome, 125);
        assert_contains(outcome.err, cases[i][1]);
    }
    assert_equal(shell("cat out.json").out, "old");
    assert_contains(shell("firstnan merge r0.json").err, "-o FILE");
}

Test(merge_command, a_rank_that_was_killed_before_it_used_cuda_is_missing) {
    save_two_ranks();
    save(report_empty(), "blank.json");
    assert_status(shell("firstnan merge blank.json r0.json -o job.json"), 0);
    Report job = load("job.json");
    assert_contains(job.problems.items[job.problems.count - 1], "no report covers rank 1 of 2");
}

Test(merge_command, a_rank_that_used_no_cuda_is_still_that_rank) {
    assert_status(shell("PMI_RANK=3 PMI_SIZE=4 firstnan true"), 67);
    Ranks ranks = load("firstnan.3.json").ranks;
    cr_assert(ranks.world_size == 4 && ranks.present.count == 1 && ranks.present.items[0] == 3);
}

Test(merge_command, hosts_that_share_a_path_each_leave_a_copy) {
    save_two_ranks();
    Outcome outcome = shell("firstnan ./leave r1; firstnan ./leave r0");
    assert_status(outcome, 67);
    assert_contains(outcome.err, "no report covers rank 1 of 2");
    assert_status(shell("firstnan merge firstnan.0.json firstnan.1.json -o all.json"), 0);
    cr_assert_eq(load("all.json").problems.count, 0);
}
