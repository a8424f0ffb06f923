// The gate's rules, and what lets it recognise an operator in another build.
#include <stdlib.h>
#include <string.h>

#include "reports/gate/gate.h"
#include "reports/model/identity.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

static void expect_gate(const Report *run, GateRules rules, Verdict expected, const char *says) {
    Verdict verdict;
    const char *text = gate_judge(run, &rules, &verdict);
    cr_assert_eq(verdict, expected, "%s", text);
    assert_contains(text, says);
}

static GateRules against(const Report *baseline) {
    return (GateRules){.baseline = baseline, .headroom_tolerance = 2};
}

// Two GEMMs in `caller`, from line `line` on, and a kernel. `bad` is the origin's index, or -1.
static Report build(const char *caller, unsigned line, int bad) {
    Report report = report_empty();
    report.process.finished = true;
    add_use(&report, "cublasSgemm", caller, line);
    add_use(&report, "cublasSgemm", caller, line + 5);
    add_use(&report, "softmax", caller, line + 9);
    if (bad >= 0) {
        add_finding(&report, (size_t)bad, 1);
    }
    return report;
}

static uint64_t fingerprint(Report report) {
    return finding_fingerprint(&report, identities_make(&report), &report.findings.items[0]);
}

Test(gate, alone_it_fails_on_errors_lost_checks_and_low_coverage) {
    Report report = build("forward", 10, 2);
    expect_gate(&report, (GateRules){0}, VERDICT_BAD,
                "error: softmax in forward (net.cu:19): nan (f64) in call 1; computed, spread\n"
                "firstnan:   to suppress it: nan:softmax cause=computed fate=spread  #");
    report.findings.items[0].fate = FATE_RECOVERED;
    expect_gate(&report, (GateRules){0}, VERDICT_CLEAN, "gate passed: no error; 30 of 30 ops");

    add_operator(&report, "opaque", 1, 0);
    report.min_coverage = 50;
    expect_gate(&report, (GateRules){0}, VERDICT_INCOMPLETE, "--min-coverage 96.77 accepts that");
    GateRules lenient = {.has_min_coverage = true, .min_coverage = 96.77};
    expect_gate(&report, lenient, VERDICT_CLEAN, "30 of 31 ops");
    report_add_problem(&report, "records were lost");
    expect_gate(&report, lenient, VERDICT_INCOMPLETE, "incomplete: records were lost");
}

Test(gate, a_run_that_shows_nothing_never_passes) {
    Report killed = build("forward", 10, -1);
    killed.process.finished = false;
    expect_gate(&killed, against(&killed), VERDICT_INCOMPLETE, "was killed");
    Report stopped = build("forward", 10, 0);
    stopped.process.was_stopped = true;
    expect_gate(&stopped, against(&stopped), VERDICT_INCOMPLETE, "--stop ended");
    Report empty = report_empty();
    empty.process.finished = true;
    expect_gate(&empty, against(&empty), VERDICT_INCOMPLETE, "no op was checked");
}

Test(gate, a_known_error_that_now_does_damage_is_worse) {
    Report spread = build("forward", 10, 2), erased = build("forward", 10, 2);
    erased.findings.items[0].fate = FATE_ERASED;
    expect_gate(&spread, against(&erased), VERDICT_BAD, "worse error: softmax");
    expect_gate(&erased, against(&spread), VERDICT_CLEAN, "known error: softmax");
}

Test(gate, an_error_whose_calls_were_excluded_is_not_called_gone) {
    Report baseline = build("forward", 10, 2), run = build("forward", 10, -1);
    expect_gate(&run, against(&baseline), VERDICT_CLEAN, "better: softmax");
    run.operators.items[2].checked_calls -= 4;
    run.operators.items[2].excluded_calls = 4;
    expect_gate(&run, against(&baseline), VERDICT_CLEAN, "4 ops were excluded, against 0");
    GateRules rules = against(&baseline);
    cr_assert_null(strstr(gate_judge(&run, &rules, &(Verdict){0}), "better"));
}

Test(gate, fingerprints_survive_moved_lines_and_tell_uses_apart) {
    uint64_t original = fingerprint(build("forward", 10, 1));
    cr_assert_eq(original, fingerprint(build("forward", 300, 1)));
    cr_assert_neq(original, fingerprint(build("forward", 10, 0)));
    cr_assert_neq(original, fingerprint(build("backward", 10, 1)));

    Report unrolled = report_empty();
    add_use(&unrolled, "cublasSgemm", "other", 1);
    add_use(&unrolled, "cublasSgemm", "forward", 10);
    add_use(&unrolled, "cublasSgemm", "forward", 10);
    unrolled.operators.items[2].stack.items[0].offset++;
    add_finding(&unrolled, add_use(&unrolled, "cublasSgemm", "forward", 15), 1);
    cr_assert_eq(original, fingerprint(unrolled));
}

Test(gate, only_a_new_error_is_worse) {
    Report baseline = build("forward", 10, 1);
    Report moved = build("forward", 77, 1);
    expect_gate(&moved, against(&baseline), VERDICT_CLEAN, "known error: cublasSgemm in forward");
    Report elsewhere = build("forward", 10, 0);
    expect_gate(&elsewhere, against(&baseline), VERDICT_BAD, "new error: cublasSgemm in forward");
    expect_gate(&elsewhere, against(&baseline), VERDICT_BAD, "better: cublasSgemm in forward");

    moved.findings.items[0].cause = CAUSE_UNINITIALIZED;
    expect_gate(&moved, against(&baseline), VERDICT_BAD, "new error");
    baseline.findings.items[0].cause = CAUSE_UNINITIALIZED;
    expect_gate(&moved, against(&baseline), VERDICT_CLEAN, "known error");
    baseline.findings.items[0].fate = FATE_CONTAINED;
    expect_gate(&moved, against(&baseline), VERDICT_BAD, "new error");
}

Test(gate, an_operator_is_known_again_under_a_renamed_or_unknown_caller) {
    Report baseline = build("forward", 10, 1);
    Report renamed = build("model_forward", 10, 1);
    expect_gate(&renamed, against(&baseline), VERDICT_CLEAN, "known error");
    Report stripped = build(NULL, 10, 1);
    expect_gate(&stripped, against(&baseline), VERDICT_CLEAN, "known error");
    stripped.findings.items[0].operator_index = 0;
    expect_gate(&stripped, against(&baseline), VERDICT_BAD, "new error");

    Report one_more = build("forward", 10, -1);
    add_finding(&one_more, add_use(&one_more, "cublasSgemm", "backward", 50), 1);
    expect_gate(&one_more, against(&baseline), VERDICT_BAD, "new error: cublasSgemm in backward");
}

static Report overflowing(uint64_t overflows, uint64_t steps) {
    Report report = build("forward", 10, 0);
    Finding *finding = &report.findings.items[0];
    finding->fate = FATE_RECOVERED;
    finding->is_overflow = true;
    finding->step_count = overflows;
    report.steps = (Steps){STEPS_SEQUENCE, steps};
    return report;
}

Test(gate, more_overflow_steps_are_worse_unless_the_run_is_as_much_longer) {
    Report baseline = overflowing(3, 100);
    Report runs[] = {overflowing(4, 100), overflowing(6, 200), overflowing(3, 50),
                     overflowing(2, 100)};
    expect_gate(&runs[0], against(&baseline), VERDICT_BAD, "overflowed: 4, against 3");
    expect_gate(&runs[1], against(&baseline), VERDICT_CLEAN, "no worse");
    expect_gate(&runs[2], against(&baseline), VERDICT_CLEAN, "no worse");
    expect_gate(&runs[3], against(&baseline), VERDICT_CLEAN, "better: steps that overflowed: 2");
}

static Report reaching(double absmax) {
    Report report = build("forward", 10, -1);
    *LIST_APPEND(&report.operators.items[1].outputs) =
        (Output){.name = strdup("C"), .dtype = FORMAT_F16, .figures = {absmax}};
    return report;
}

Test(gate, headroom_may_shrink_by_the_tolerance) {
    Report baseline = reaching(100);
    Report runs[] = {reaching(400), reaching(401), reaching(0)};
    expect_gate(&runs[0], against(&baseline), VERDICT_CLEAN, "no worse");
    expect_gate(&runs[1], against(&baseline), VERDICT_BAD,
                "(net.cu:15): C (f16) reached 401, leaving 7.4 bits against 9.4");
    expect_gate(&runs[2], against(&baseline), VERDICT_CLEAN, "no worse");
    expect_gate(&runs[1], against(&runs[2]), VERDICT_CLEAN, "no worse");
}

// 30 calls of one wrapper on two ranks. Call site i has grown by `growth` * i on the second.
static Report wrapped_calls(double growth) {
    Report report = clean_report();
    for (unsigned i = 0; i < 60; i++) {
        size_t index = add_use(&report, "cublasSgemm", "matmul", 7);
        Operator *op = &report.operators.items[index];
        unsigned site = 1 + i % 30;
        *LIST_APPEND(&op->stack) = (Frame){.function = "linear", .file = "net.cu", .line = 50};
        *LIST_APPEND(&op->stack) =
            (Frame){.function = "step", .file = "net.cu", .line = 100 + site};
        op->label = site == 30 ? "head" : NULL;
        op->rank = (Rank){true, i / 30};
        *LIST_APPEND(&op->outputs) = (Output){
            .name = "C", .dtype = FORMAT_F16, .figures = {1 + growth * site / (i < 30 ? 2 : 1)}};
    }
    return report;
}

Test(gate, lost_headroom_comes_worst_first_with_one_distinct_line_for_each_use) {
    Report baseline = wrapped_calls(0), run = wrapped_calls(10);
    GateRules rules = against(&baseline);
    char *rest = gate_judge(&run, &rules, &(Verdict){0});
    assert_equal(strsep(&rest, "\n"),
                 "firstnan: lost headroom: cublasSgemm in matmul (net.cu:7) from step (net.cu:130) "
                 "[head] on rank 1: C (f16) reached 301, leaving 7.8 bits against 16.0: 8.2 lost");
    for (unsigned site = 29; site > 10; site--) {
        assert_contains(strsep(&rest, "\n"), text_format("(net.cu:%u) on rank 1", 100 + site));
    }
    assert_contains(rest, "lost headroom: and 10 more");
}

Test(gate, another_programs_baseline_passes_nothing) {
    Report run = build("forward", 10, -1), other = clean_report(), empty = report_empty();
    expect_gate(&run, against(&other), VERDICT_INCOMPLETE, "has no operator in common");
    expect_gate(&run, against(&empty), VERDICT_INCOMPLETE, "the baseline has no operators");
    add_use(&other, "softmax", "classify", 3);
    expect_gate(&run, against(&other), VERDICT_INCOMPLETE, "only a few names in common");
    Report bad = build("forward", 10, 2);
    expect_gate(&bad, against(&other), VERDICT_BAD, "gate failed: the run is bad");
    add_use(&other, "cublasSgemm", "forward", 3);
    expect_gate(&run, against(&other), VERDICT_CLEAN, "lacks 1 of this run's 3 call sites");
}

Test(gate, coverage_may_not_fall_below_the_baselines_unless_a_minimum_is_given) {
    Report baseline = clean_report();
    add_operator(&baseline, "opaque", 2, 0);
    expect_gate(&baseline, against(&baseline), VERDICT_CLEAN, "no worse");
    Report lower = clean_report();
    add_operator(&lower, "opaque", 3, 0);
    expect_gate(&lower, against(&baseline), VERDICT_BAD, "lost coverage: 10 of 13 ops");
    Report swapped = clean_report();
    add_operator(&swapped, "other", 1, 0);
    expect_gate(&swapped, against(&baseline), VERDICT_BAD, "lost coverage: other: 1 of its calls");

    GateRules rules = against(&baseline);
    rules.has_min_coverage = true;
    rules.min_coverage = 75;
    expect_gate(&lower, rules, VERDICT_CLEAN, "note: 10 of 13 ops");
    rules.min_coverage = 80;
    expect_gate(&lower, rules, VERDICT_INCOMPLETE, "under 80%");
}

Test(gate, says_at_most_twenty_things_of_a_kind) {
    Report report = clean_report();
    for (unsigned i = 0; i < 50; i++) {
        add_finding(&report, add_use(&report, "softmax", "forward", 1 + i), i);
    }
    expect_gate(&report, (GateRules){0}, VERDICT_BAD,
                "nth=20  # TODO: say why\nfirstnan: error: and 30 more\n");
}

Test(gate, no_report_is_worse_than_itself_and_no_name_steers_the_terminal) {
    seed_random(12);
    for (int round = 0; round < 300; round++) {
        Report report = random_report(4);
        GateRules rules = {.baseline = &report};
        Verdict verdict;
        char *text = gate_judge(&report, &rules, &verdict);
        cr_assert_neq(verdict, VERDICT_BAD, "%s", text);
        cr_assert_null(strchr(text, '\x1b'));
        free(text);
        report_free(&report);
    }
}
