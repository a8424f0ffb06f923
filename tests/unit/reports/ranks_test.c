// Ranks: where they come from, where their reports go, and what all of them together show.
#include "reports/merge/ranks.h"

#include <stdlib.h>
#include <string.h>

#include "reports/delivery/launcher.h"
#include "reports/delivery/output_path.h"
#include "reports/merge/merge.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

// Replaces the whole environment by words of the form NAME=VALUE.
static Placement place(const char *variables) {
    clearenv();
    char *words = strdup(variables);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        putenv(word);
    }
    return launcher_placement(); // NOLINT(clang-analyzer-unix.Malloc): the environment keeps it
}

Test(ranks, come_from_the_innermost_launcher) {
    static const struct {
        const char *variables;
        int rank;
        unsigned world_size;
    } cases[] = {
        {"", -1, 0},
        {"OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4", 2, 4},
        {"PMI_RANK=0 PMI_SIZE=3", 0, 3},
        {"RANK=5", 5, 0},
        {"SLURM_PROCID=1 SLURM_NTASKS=2 SLURM_SUBMIT_DIR=/ SLURM_STEP_ID=0", 1, 2},
        {"SLURM_PROCID=1 SLURM_NTASKS=2 RANK=9 WORLD_SIZE=16", 9, 16},
        {"SLURM_PROCID=1 SLURM_NTASKS=2 PMI_RANK=6 PMI_SIZE=8", 6, 8},
        {"SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_SUBMIT_DIR=/", -1, 0},
        {"SLURM_PROCID=0 SLURM_NTASKS=4 SLURM_SUBMIT_DIR=/ SLURM_STEP_ID=4294967290", -1, 0},
        {"RANK=-1 PMI_RANK=1", 1, 0},
        {"RANK=4 WORLD_SIZE=4", -1, 0},
        {"RANK=1x", -1, 0},
        {"RANK=99999999999", -1, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Placement found = place(cases[i].variables);
        cr_expect_eq(found.rank.is_known ? (int)found.rank.number : -1, cases[i].rank, "%s",
                     cases[i].variables);
        cr_expect_eq(found.world_size, cases[i].world_size, "%s", cases[i].variables);
    }
}

Test(ranks, share_their_job_with_no_other_run) {
    uint32_t job = place("SLURM_PROCID=0 SLURM_JOB_ID=12 SLURM_STEP_ID=3").job;
    cr_assert_eq(job, place("SLURM_PROCID=1 SLURM_JOB_ID=12 SLURM_STEP_ID=3").job);
    cr_assert_neq(job, place("SLURM_PROCID=1 SLURM_JOB_ID=1 SLURM_STEP_ID=23").job);
    cr_assert_eq(place("PMI_RANK=1 SLURM_JOB_ID=12").job, 0);
}

Test(ranks, each_get_a_path_of_their_own) {
    static const char *const cases[][3] = {
        {"RANK=2", "/a/firstnan.json", "/a/firstnan.2.json"},
        {"RANK=2", "/a.b/report", "/a.b/report.2"},
        {"RANK=2", "/a/gpt2.json", "/a/gpt2.2.json"},
        {"RANK=2", "/a/out.2.json", "/a/out.2.json"},
        {"RANK=2", "/a/out.12.json", "/a/out.12.2.json"},
        {"RANK=2", "/a/rank_2.json", "/a/rank_2.json"},
        {"RANK=2", "/a/%q{RANK}x.json", "/a/2x.json"},
        {"RANK=2 JOB=7", "/a/j%q{JOB}.json", "/a/j7.2.json"},
        {"RANK=2", "/a/%%p.json", "/a/%p.2.json"},
        {"RANK=2", "/dev/null", "/dev/null"},
        {"RANK=0 WORLD_SIZE=1", "/a/b.json", "/a/b.json"},
        {"", "/a/b.json", "/a/b.json"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *error;
        place(cases[i][0]);
        assert_equal(output_path_of_process(cases[i][1], &error), cases[i][2]);
    }
}

enum {
    KERNEL,
    ALL_REDUCE
};

static Report rank_report(unsigned rank, unsigned world_size) {
    Report report = clean_report();
    add_operator(&report, "ncclAllReduce", 10, 10);
    for (size_t i = 0; i < report.operators.count; i++) {
        report.operators.items[i].rank = (Rank){true, rank};
    }
    placement_to_ranks((Placement){{true, rank}, .world_size = world_size}, &report.ranks);
    return report;
}

// There is one all-reduce at the end of each step.
static Finding *add_origin(Report *report, size_t op, uint64_t step, Fate fate) {
    Finding *finding = add_finding(report, op, (double)random_below(1000));
    finding->call = finding->step = finding->last_step = step;
    finding->collectives = step - 1;
    finding->value = VALUE_POS_INF;
    finding->fate = fate;
    finding->cause = op == ALL_REDUCE ? CAUSE_RECEIVED : CAUSE_COMPUTED;
    if (op == ALL_REDUCE) {
        *LIST_APPEND(&finding->arguments) = (NamedValue){strdup("op"), .text = strdup("ncclSum")};
    }
    return finding;
}

static Report conclude(Report *parts, size_t count) {
    Report job = report_empty();
    job.process.finished = true;
    for (size_t i = 0; i < count; i++) {
        cr_assert(report_merge(&job, &parts[i]));
    }
    cr_assert(ranks_conclude(&job));
    return job;
}

static unsigned rank_of(const Report *report, const Finding *finding) {
    return report->operators.items[finding->operator_index].rank.number;
}

Test(ranks, are_ordered_by_collectives_whatever_their_clocks_and_order) {
    seed_random(3);
    for (int round = 0; round < 100; round++) {
        unsigned faulty = random_below(4), shift = random_below(4);
        Report parts[4];
        for (unsigned rank = 0; rank < 4; rank++) {
            Report *part = &parts[(rank + shift) % 4];
            *part = rank_report(rank, 4);
            add_origin(part, rank == faulty ? KERNEL : ALL_REDUCE, 5, FATE_SPREAD);
            add_origin(part, KERNEL, 6 + random_below(3), FATE_SPREAD);
        }
        Report job = conclude(parts, 4);
        cr_assert_eq(report_first_bad(&job), &job.findings.items[0]);
        cr_assert_eq(rank_of(&job, &job.findings.items[0]), faulty);
        for (size_t i = 1; i < job.findings.count; i++) {
            cr_assert_leq(job.findings.items[i - 1].step, job.findings.items[i].step);
            cr_assert_eq(job.findings.items[i].cause == CAUSE_RECEIVED, i < 4);
        }
        report_free(&job);
    }
}

// Rank 0 alone receives Inf at step 5, as from a reduce-scatter.
static Cause cause_beside(Report other_rank, const char *reduction) {
    Report parts[2] = {rank_report(0, 2), other_rank};
    Finding *received = add_origin(&parts[0], ALL_REDUCE, 5, FATE_SPREAD);
    free(received->arguments.items[0].text);
    received->arguments.items[0].text = strdup(reduction);
    Report job = conclude(parts, 2);
    size_t at = 0;
    while (rank_of(&job, &job.findings.items[at]) != 0) {
        at++;
    }
    Cause cause = job.findings.items[at].cause;
    report_free(&job);
    return cause;
}

static Report rank_with_origin(uint64_t step, Fate fate) {
    Report report = rank_report(1, 2);
    add_origin(&report, KERNEL, step, fate);
    return report;
}

Test(ranks, a_reduction_is_blamed_only_if_no_rank_can_have_sent_the_value) {
    cr_expect_eq(cause_beside(rank_report(1, 2), "ncclSum"), CAUSE_COMPUTED);
    cr_expect_eq(cause_beside(rank_with_origin(2, FATE_RECOVERED), "ncclSum"), CAUSE_COMPUTED);
    cr_expect_eq(cause_beside(rank_with_origin(6, FATE_SPREAD), "ncclSum"), CAUSE_COMPUTED);
    cr_expect_eq(cause_beside(rank_with_origin(2, FATE_SPREAD), "ncclSum"), CAUSE_RECEIVED);
    cr_expect_eq(cause_beside(rank_with_origin(5, FATE_RECOVERED), "ncclSum"), CAUSE_RECEIVED);
    cr_expect_eq(cause_beside(rank_report(1, 2), "ncclMax"), CAUSE_RECEIVED);
    cr_expect_eq(cause_beside(rank_report(2, 3), "ncclSum"), CAUSE_RECEIVED);

    Report unchecked = rank_report(1, 2), killed = rank_report(1, 2);
    unchecked.operators.items[ALL_REDUCE].checked_calls--;
    killed.process.finished = false;
    cr_expect_eq(cause_beside(unchecked, "ncclSum"), CAUSE_RECEIVED);
    cr_expect_eq(cause_beside(killed, "ncclSum"), CAUSE_RECEIVED);
}

Test(ranks, that_are_missing_are_listed) {
    Report parts[] = {rank_report(1, 9), rank_report(3, 9), rank_report(4, 9)};
    Report job = conclude(parts, 3);
    cr_assert_eq(report_verdict(&job), VERDICT_INCOMPLETE);
    assert_contains(job.problems.items[0], "no report covers ranks 0, 2, 5-8 of 9");

    Report unsized[] = {rank_report(0, 0), rank_report(2, 0)};
    assert_contains(conclude(unsized, 2).problems.items[0], "rank 1 of 3");
}
