// Merging the reports of several processes.
#include "reports/merge.h"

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

// A fingerprint of which operator each finding and each victim refers to, in any order.
static uint64_t references(const Report *report) {
    uint64_t sum = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        sum += finding->call * report->operators.items[finding->operator_index].calls;
        for (size_t j = 0; j < finding->path.count; j++) {
            const PathStep *step = &finding->path.items[j];
            sum += step->call * report->operators.items[step->operator_index].calls;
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
