// Fails each allocation in turn, through the linker's --wrap. The result must then be a failure
// or the right one, never a crash or a shortened text.
#include <stdlib.h>
#include <string.h>

#include "reports/delivery/output_path.h"
#include "reports/json/read.h"
#include "reports/json/write.h"
#include "reports/merge/merge.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/failing_allocators.h"
#include "tests/unit/support/scratch.h"

// `attempt` takes a fresh report, and gives a text or NULL.
static void fail_each_allocation(char *(*attempt)(Report *)) {
    Report report = bad_report();
    char *expected = attempt(&report);
    cr_assert_not_null(expected);
    long failures = 0;
    for (;; failures++) {
        report_free(&report);
        report = bad_report();
        allocation_fail_after(failures);
        char *result = attempt(&report);
        if (!allocation_did_fail()) {
            assert_equal(result, expected);
            break;
        }
        cr_assert_null(result, "allocation %ld failed unnoticed", failures);
    }
    cr_assert_gt(failures, 1);
}

static char *write_with_problem(Report *report) {
    return report_add_problem(report, "lost") ? report_to_json(report) : NULL;
}

static char *expand_path(Report *report) {
    (void)report;
    const char *error = NULL;
    return output_path_expand("%p-%q{PATH}.json", &error);
}

static char *merge_with_copy(Report *report) {
    char *text = write_with_problem(report);
    Report copy;
    ReadError error;
    bool merged = text && report_from_json(text, &copy, &error) && report_merge(report, &copy);
    free(text);
    return merged ? report_to_json(report) : NULL;
}

Test(allocation, may_fail_while_writing) {
    fail_each_allocation(write_with_problem);
}

Test(allocation, may_fail_while_expanding_a_path) {
    fail_each_allocation(expand_path);
}

Test(allocation, may_fail_while_reading_and_merging) {
    fail_each_allocation(merge_with_copy);
}
