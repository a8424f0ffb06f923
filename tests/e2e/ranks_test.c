// Jobs of several ranks, which exchange their data through the simulator's NCCL.
#include <string.h>

#include "tests/e2e/harness.h"

// The harness reads the merged report. The stand-in's messages go into the run's own folder.
static Run run_script(const char *env, const char *script) {
    require_simulator();
    return run_alone(&(Job){.program = "/bin/sh",
                            .args = text("-c 'export TMPDIR=$PWD; %s'", script),
                            .env = text("FIRSTNAN_SIM_STATS= firstnan=%s program=%s %s",
                                        build_path("tool/firstnan"), program_path("ranks"), env),
                            .report = "job.json"});
}

// Starts them as torchrun would.
static const char *each_rank(int ranks, const char *command) {
    return text("for r in $(seq 0 %d); do RANK=$r WORLD_SIZE=%d %s & done; wait", ranks - 1, ranks,
                command);
}

static Run run_and_merge(int ranks, const char *scenario, const char *env) {
    const char *job = each_rank(ranks, text("$firstnan $program %s 2>>log", scenario));
    Run run = run_script(env, text("%s; $firstnan merge firstnan.*.json -o job.json", job));
    expect_status(&run, 0);
    return run;
}

static Run run_one_rank(const char *scenario, const char *env) {
    return run_script(env, text("$firstnan -o job.json $program %s", scenario));
}

// Open MPI listens on every address, so it gets a network of its own with loopback alone.
static Run run_with_mpi(const char *env, const char *script) {
    Run probe = run_script("", "command -v mpirun.openmpi && unshare -rn ip link set lo up");
    if (probe.status != 0) {
        cr_skip_test("needs Open MPI, iproute2 and a network namespace");
    }
    const char *mpirun = "mpirun='mpirun.openmpi -n 4 --oversubscribe --allow-run-as-root "
                         "--mca plm isolated --mca oob_tcp_if_include lo'";
    return run_script(text("%s script='ip link set lo up; %s' %s", mpirun, script, env),
                      "unshare -rn sh -c \"$script\"");
}

static int count_findings(const Run *run, const char *op, const char *cause) {
    int count = 0;
    for (int i = 0; i < report_length(run, "findings"); i++) {
        count += strcmp(report_text(run, text("findings.%d.op", i)), op) == 0 &&
                 strcmp(report_text(run, text("findings.%d.cause", i)), cause) == 0;
    }
    return count;
}

static void expect_division_on(const Run *run, int rank, const char *receiver, int receivers) {
    expect_first_bad(run, "mean_gradient", 3);
    expect_number(run, "first_bad.rank", rank);
    expect_text(run, "first_bad.cause", "computed");
    expect_text(run, "first_bad.fate", "spread");
    expect_text(run, "findings.0.op", "mean_gradient");
    cr_assert_eq(count_findings(run, receiver, "received"), receivers, "%s", run_describe(run));
    cr_assert_eq(report_length(run, "findings"), receivers + 1, "%s", run_describe(run));
    expect_number(run, "coverage.checked", report_number(run, "coverage.ops"));
}

Test(ranks, started_by_mpirun_keep_their_own_reports_and_merge) {
    Run run = run_with_mpi("FAULTY=2", "$mpirun $firstnan --error-exitcode 0 -o nan.json $program "
                                       "in_place && $firstnan merge nan.[0-3].json -o job.json");
    expect_status(&run, 0);
    expect_division_on(&run, 2, "ncclAllReduce", 3);
    expect_number(&run, "ranks.world_size", 4);
}

Test(ranks, started_under_firstnan_give_one_report) {
    Run run = run_with_mpi("FAULTY=3", "$firstnan -o job.json $mpirun $program apart");
    expect_status(&run, STATUS_BAD);
    expect_division_on(&run, 3, "ncclAllReduce", 3);
}

Test(ranks, garbage_in_receive_buffers_is_clean) {
    Run run = run_with_mpi("FIRSTNAN_SIM_FILL=ff", "$mpirun $firstnan $program apart && "
                                                   "$firstnan merge firstnan.*.json -o job.json");
    expect_clean(&run);
    cr_assert_str_eq(run.out, "-6.25\n-6.25\n-6.25\n-6.25\n");
}

Test(ranks, scans_alone_name_the_rank_too) {
    Run run = run_and_merge(2, "in_place", "FAULTY=1 FIRSTNAN_METHOD=scan");
    expect_division_on(&run, 1, "ncclAllReduce", 1);
}

Test(ranks, a_collective_in_a_graph_is_checked_on_every_replay) {
    Run run = run_and_merge(2, "graph", "FAULTY=1");
    expect_division_on(&run, 1, "ncclAllReduce", 1);
}

Test(ranks, calls_in_a_group_are_checked_when_it_ends_and_keep_their_own_stacks) {
    Run run = run_and_merge(2, "grouped", "FAULTY=1");
    expect_division_on(&run, 1, "ncclAllReduce", 2);
}

Test(ranks, nonblocking_communicators_are_checked_once_they_are_ready) {
    Run run = run_and_merge(2, "in_place", "FAULTY=1 BLOCKING=0");
    expect_division_on(&run, 1, "ncclAllReduce", 1);
    run = run_and_merge(2, "grouped", "BLOCKING=0");
    expect_clean(&run);
}

Test(ranks, a_value_that_is_only_sent_has_spread) {
    Run run = run_and_merge(2, "ring", "FAULTY=1");
    expect_division_on(&run, 1, "ncclRecv", 1);
    expect_text(&run, "first_bad.path.0.op", "ncclSend");
}

Test(ranks, nccl_is_found_through_dlsym) {
    const char *stand_in = text("%s/libstand_in_nccl.so", simulator_path());
    Run run = run_and_merge(2, "looked_up", text("FAULTY=0 STAND_IN=%s", stand_in));
    expect_division_on(&run, 0, "ncclAllReduce", 1);
}

// The largest magnitude in that output of a rank's first operator of that name, or -1 without one.
static double absmax(const Run *run, int rank, const char *name, const char *output) {
    for (int i = 0; i < report_length(run, "operators"); i++) {
        const char *op = text("operators.%d", i);
        if (report_number(run, text("%s.rank", op)) != rank ||
            strcmp(report_text(run, text("%s.name", op)), name) != 0) {
            continue;
        }
        for (int j = 0; j < report_length(run, text("%s.outputs", op)); j++) {
            if (strcmp(report_text(run, text("%s.outputs.%d.name", op, j)), output) == 0) {
                return report_number(run, text("%s.outputs.%d.absmax", op, j));
            }
        }
    }
    return -1;
}

// A scan that reads too much faults or meets garbage, and one that reads too little misses a peak.
Test(ranks, every_call_is_scanned_exactly) {
    static const struct {
        const char *name;
        double sent[2], received[2];
    } calls[] = {
        {"ncclAllReduce", {100, 101}, {201, 201}}, {"ncclReduceScatter", {100, 101}, {2, 201}},
        {"ncclAllGather", {100, 101}, {101, 101}}, {"ncclAlltoAll", {100, 101}, {1, 101}},
        {"ncclBroadcast", {-1, 101}, {101, 101}},  {"ncclBcast", {-1, 101}, {101, 101}},
        {"ncclScatter", {-1, 101}, {1, 101}},      {"ncclGather", {100, 101}, {-1, 101}},
        {"ncclReduce", {100, 101}, {-1, 201}}};
    Run run = run_and_merge(2, "every_call", "");
    expect_clean(&run);
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        for (int rank = 0; rank < 2; rank++) {
            const char *name = calls[i].name;
            cr_expect_eq(absmax(&run, rank, name, "sendbuff"), calls[i].sent[rank], "%s", name);
            cr_expect_eq(absmax(&run, rank, name, "recvbuff"), calls[i].received[rank], "%s", name);
        }
    }
}

Test(ranks, a_sum_that_overflows_is_the_collectives_own) {
    for (int sign = -1; sign <= 1; sign += 2) {
        Run run = run_and_merge(2, "sum_overflows", text("SIGN=%d", sign));
        expect_first_bad(&run, "ncclAllReduce", 3);
        expect_text(&run, "first_bad.cause", "computed");
        expect_text(&run, "first_bad.value", sign < 0 ? "-inf" : "+inf");
        cr_assert_eq(count_findings(&run, "ncclAllReduce", "received"), 1);
    }
}

Test(ranks, floats_that_come_as_bytes_are_not_called_uninitialized) {
    Run run = run_and_merge(2, "as_bytes", "FAULTY=1");
    expect_text(&run, "findings.0.op", "mean_gradient");
    expect_text(&run, "findings.1.cause", "unknown");
    expect_text(&run, "findings.1.candidates.1", "ncclBroadcast");
}

Test(ranks, a_loss_scale_that_warms_up_is_clean) {
    const char *methods[] = {"FIRSTNAN_METHOD=auto", "FIRSTNAN_METHOD=scan"};
    for (size_t i = 0; i < 2; i++) {
        Run run = run_and_merge(2, "scale_warms_up", methods[i]);
        cr_assert_str_eq(run.out, "24576\n24576\n");
        expect_text(&run, "verdict", "clean");
        expect_text(&run, "findings.0.op", "scale_to_half");
        expect_text(&run, "findings.0.fate", "recovered");
    }
}

Test(ranks, a_loss_scale_that_collapses_on_four_is_traced_to_its_kernel) {
    Run run = run_and_merge(4, "scale_collapses", "");
    expect_first_bad(&run, "root_backward", 4);
    expect_number(&run, "first_bad.rank", 2);
    expect_text(&run, "first_bad.fate", "recurring");
    cr_assert(cJSON_IsFalse(report_find(&run, "first_bad.overflow")));
}

Test(ranks, a_missing_rank_is_incomplete_until_it_is_merged_in) {
    const char *job = each_rank(3, "$firstnan $program apart 2>>log");
    const char *some = "$firstnan merge firstnan.0.json firstnan.2.json -o job.json";
    Run run = run_script("", text("%s; %s", job, some));
    expect_text(&run, "verdict", "incomplete");
    expect_contains(run.err, "no report covers rank 1 of 3");
    run = run_script("", text("cd %s; $firstnan merge job.json firstnan.1.json -o $OLDPWD/job.json",
                              run.directory));
    expect_clean(&run);
}

Test(ranks, of_different_runs_are_told_apart_by_their_communicators) {
    const char *job = each_rank(2, "$firstnan $program apart 2>>log");
    Run run = run_script("", text("%s; mv firstnan.0.json old.json; rm id; %s; "
                                  "$firstnan merge old.json firstnan.1.json -o job.json",
                                  job, job));
    expect_status(&run, 125);
    expect_contains(run.err, "different runs: their NCCL communicators have different IDs");
    cr_assert_null(run.report);
}

Test(ranks, under_a_bare_preload_keep_their_own_reports) {
    const char *preload = text("LD_PRELOAD=%s $program apart", build_path("inject/libfirstnan.so"));
    Run run = run_script("FAULTY=1 TORCHELASTIC_RUN_ID=a-secret",
                         text("%s; ! grep -q a-secret firstnan.0.json firstnan.1.json && "
                              "$firstnan merge firstnan.0.json firstnan.1.json -o job.json",
                              each_rank(2, preload)));
    expect_division_on(&run, 1, "ncclAllReduce", 1);
}

Test(ranks, a_call_that_its_thread_never_polls_is_unchecked) {
    Run run = run_one_rank("polled_elsewhere", "BLOCKING=0");
    expect_status(&run, STATUS_INCOMPLETE);
    cr_assert_str_eq(run.out, "1\n");
    expect_contains(report_text(&run, "coverage.unchecked.0.reason"), "did not poll");
    expect_contains(report_text(&run, "problems.0"), "never seen to be queued");
}

Test(ranks, a_refused_group_is_no_op) {
    Run run = run_one_rank("refused", "");
    expect_clean(&run);
    cr_assert_str_eq(run.out, "4 4\n");
    expect_number(&run, "coverage.ops", 2);
    expect_text(&run, "api_errors.0.call", "ncclBcast");
    expect_text(&run, "api_errors.0.status", "ncclInvalidArgument");
}

Test(ranks, the_default_stream_of_another_device_is_not_touched) {
    Run run = run_one_rank("other_device", "FIRSTNAN_SIM_DEVICES=2");
    expect_status(&run, STATUS_INCOMPLETE);
    expect_contains(report_text(&run, "coverage.unchecked.0.reason"), "another device");
}

Test(ranks, the_test_program_cannot_reach_the_real_nccl) {
    Run run = run_script("", "grep -c libstand_in_nccl.so $program; grep -c libnccl $program");
    cr_assert(run.out[0] != '0' && strstr(run.out, "\n0\n"), "%s", run.out);
}
