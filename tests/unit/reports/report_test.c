// The verdict: only a finished, fully checked run is clean.
#include <criterion/criterion.h>

#include "tests/unit/reports/samples.h"

static Verdict verdict_at(uint64_t checked, uint64_t ops, double min_coverage) {
    Report report = report_empty();
    report.process.finished = true;
    report.min_coverage = min_coverage;
    add_operator(&report, "op", ops, checked);
    Verdict verdict = report_verdict(&report);
    report_free(&report);
    return verdict;
}

Test(verdict, needs_a_checked_op_whatever_the_minimum) {
    cr_assert_eq(verdict_at(0, 0, 0), VERDICT_INCOMPLETE);
    cr_assert_eq(verdict_at(0, 5, 0), VERDICT_INCOMPLETE);
    cr_assert_eq(verdict_at(1, 5, 0), VERDICT_CLEAN);
}

Test(verdict, never_rounds_coverage_up) {
    cr_assert_eq(verdict_at(9999, 10000, 100), VERDICT_INCOMPLETE);
    cr_assert_eq(verdict_at(UINT64_MAX - 1, UINT64_MAX, 100), VERDICT_INCOMPLETE);
    cr_assert_eq(verdict_at(UINT64_MAX, UINT64_MAX, 100), VERDICT_CLEAN);
}

Test(verdict, accepts_coverage_that_is_exactly_the_minimum) {
    for (uint64_t checked = 2; checked <= 10000; checked++) {
        double minimum = (double)checked / 100; // as strtod reads "99.99"
        cr_assert(verdict_at(checked, 10000, minimum) == VERDICT_CLEAN &&
                      verdict_at(checked - 1, 10000, minimum) == VERDICT_INCOMPLETE,
                  "at %g%%", minimum);
    }
}

Test(verdict, is_incomplete_until_the_process_has_finished) {
    Report report = clean_report();
    cr_assert_eq(report_verdict(&report), VERDICT_CLEAN);
    report.process.finished = false;
    cr_assert_eq(report_verdict(&report), VERDICT_INCOMPLETE);
}

Test(verdict, is_incomplete_with_a_problem_which_is_listed_once) {
    Report report = clean_report();
    cr_assert(report_add_problem(&report, "lost") && report_add_problem(&report, "lost"));
    cr_assert_eq(report.problems.count, 1);
    cr_assert_eq(report_verdict(&report), VERDICT_INCOMPLETE);
}

Test(verdict, is_bad_even_if_checks_were_lost) {
    Report report = bad_report();
    report.process.finished = false;
    report_add_problem(&report, "lost");
    add_finding(&report, 0, 200);
    cr_assert_eq(report_verdict(&report), VERDICT_BAD);
    cr_assert_eq(report_first_bad(&report)->call, 7);
}
