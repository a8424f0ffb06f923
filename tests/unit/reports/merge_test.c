// Merging the reports of several processes.
#include "reports/merge/merge.h"

#include <string.h>

#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

static void merge(Report *whole, Report part) {
    cr_assert(report_merge(whole, &part));
}

Test(merge, operators_stay_distinct_and_findings_follow_theirs) {
    Report whole = report_empty();
    Report second = bad_report();
    second.process.pid = 42;
    merge(&whole, clean_report());
    merge(&whole, second);
    cr_assert_eq(whole.operators.count, 3);
    cr_assert(whole.operators.items[0].pid == 41 && whole.operators.items[1].pid == 42);
    cr_assert_eq(whole.findings.items[0].operator_index, 2);
    cr_assert_eq(whole.findings.items[0].path.items[0].operator_index, 1);
    cr_assert_eq(whole.problems.count, 0);
}

Test(merge, findings_go_by_time_but_keep_each_processes_order) {
    Report whole = clean_report();
    Report part = clean_report();
    add_finding(&whole, 0, 20);
    add_finding(&whole, 0, 10); // its clock was set back
    add_finding(&whole, 0, 40);
    add_finding(&part, 0, 5);
    add_finding(&part, 0, 30);
    merge(&whole, part);
    const double expected[] = {5, 20, 10, 30, 40};
    cr_assert_eq(whole.findings.count, 5);
    for (size_t i = 0; i < 5; i++) {
        cr_assert_eq(whole.findings.items[i].time, expected[i]);
    }
}

Test(merge, devices_and_problems_are_listed_once) {
    Report whole = clean_report();
    Report part = clean_report();
    add_device(&part, "Test GPU", 12040);
    add_device(&part, "Other GPU", 13000);
    report_add_problem(&whole, "lost");
    report_add_problem(&part, "lost");
    report_add_problem(&part, "also lost");
    merge(&whole, part);
    cr_assert(whole.devices.count == 3 && whole.problems.count == 2);
}

Test(merge, an_unfinished_part_is_a_problem) {
    Report whole = clean_report();
    Report part = clean_report();
    part.process.finished = false;
    merge(&whole, part);
    cr_assert_eq(report_verdict(&whole), VERDICT_INCOMPLETE);
    assert_contains(whole.problems.items[0], "process 41 (./train) ended before its last report");
}

static Report report_with_every_reference(void) {
    Report report = bad_report();
    Finding *finding = &report.findings.items[0];
    LIST_APPEND(&finding->inputs)->writer.op = (OpCall){.operator_index = 1, .call = 3};
    LIST_APPEND(&finding->inputs)->state = INPUT_FINITE; // with no known writer
    LIST_APPEND(&finding->path)->effect = EFFECT_HOST_READ;
    *LIST_APPEND(&report.warnings) = (Warning){.operator_index = 1, .left = 5};
    ApiError *error = LIST_APPEND(&report.api_errors);
    *LIST_APPEND(&error->in_flight) = (OpCall){.operator_index = 1, .call = 8};
    return report;
}

Test(merge, every_reference_to_an_operator_follows_it) {
    Report whole = clean_report();
    *LIST_APPEND(&whole.warnings) = (Warning){.left = 90};
    merge(&whole, report_with_every_reference());
    const Finding *finding = &whole.findings.items[0];
    const Input *last_input = &finding->inputs.items[finding->inputs.count - 1];
    cr_assert_eq(last_input[-1].writer.op.operator_index, 2);
    cr_assert_eq(last_input->writer.op.operator_index, 0);
    cr_assert_eq(finding->path.items[finding->path.count - 1].operator_index, 0);
    cr_assert(whole.warnings.items[0].operator_index == 2 && whole.warnings.items[1].left == 90);
    cr_assert_eq(whole.api_errors.items[0].in_flight.items[0].operator_index, 2);
}

Test(merge, steps_ranks_and_audits_are_joined) {
    Report whole = report_empty();
    const unsigned ranks[] = {2, 0, 2, 1};
    for (size_t i = 0; i < 4; i++) {
        Report part = clean_report();
        part.ranks.world_size = 4;
        *LIST_APPEND(&part.ranks.present) = ranks[i];
        part.steps = (Steps){STEPS_SEQUENCE, 10 + ranks[i]};
        part.audit = (Audit){.was_requested = true, .kernels = 7};
        *LIST_APPEND(&part.audit.missed) = (MissedKernel){strdup("hidden"), 2};
        strings_add(&part.unused_suppressions, "nowhere");
        strings_add(&part.unused_suppressions, i == 1 ? "only here" : "everywhere else");
        merge(&whole, part);
    }
    cr_assert(whole.ranks.world_size == 4 && whole.ranks.present.count == 3);
    cr_assert_arr_eq(whole.ranks.present.items, ((unsigned[]){0, 1, 2}), 3 * sizeof(unsigned));
    cr_assert(whole.steps.basis == STEPS_SEQUENCE && whole.steps.count == 12);
    cr_assert(whole.audit.was_requested && whole.audit.kernels == 28);
    cr_assert(whole.audit.missed.count == 1 && whole.audit.missed.items[0].launches == 8);
    cr_assert_eq(whole.unused_suppressions.count, 1);
    cr_assert_str_eq(whole.unused_suppressions.items[0], "nowhere");
}

// A fingerprint of which operator each finding and each victim refers to, in any order.
static uint64_t references(const Report *report) {
    uint64_t sum = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        sum += finding->call * report->operators.items[finding->operator_index].calls;
        for (size_t j = 0; j < finding->path.count; j++) {
            const PathStep *step = &finding->path.items[j];
            if (step->effect != EFFECT_HOST_READ) {
                sum += step->call * report->operators.items[step->operator_index].calls;
            }
        }
    }
    return sum;
}

Test(merge, loses_nothing) {
    seed_random(5);
    Report whole = report_empty();
    for (int round = 0; round < 100; round++) {
        Report part = random_report(4);
        uint64_t ops = report_coverage(&whole).ops + report_coverage(&part).ops;
        uint64_t referred = references(&whole) + references(&part);
        size_t findings = whole.findings.count + part.findings.count;
        size_t api_errors = whole.api_errors.count + part.api_errors.count;
        merge(&whole, part);
        cr_assert(report_coverage(&whole).ops == ops && references(&whole) == referred);
        cr_assert(whole.findings.count == findings && whole.api_errors.count == api_errors);
    }
    report_free(&whole);
}
