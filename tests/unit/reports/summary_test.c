// The summary on standard error.
#include "reports/summary.h"

#include <stdlib.h>
#include <string.h>

#include "reports/settings.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

static const char *summary_of(const Report *report) {
    return report_summary(report, "/src/firstnan.json", "/src");
}

Test(summary, of_a_clean_run) {
    Report report = clean_report();
    assert_equal(summary_of(&report), "firstnan: clean: no checked op wrote NaN or Inf\n"
                                      "firstnan: checked 10 of 10 ops (100%) on Test GPU\n"
                                      "firstnan: report: firstnan.json\n");
}

Test(summary, of_a_bad_run) {
    Report report = bad_report();
    add_finding(&report, 0, 200);
    assert_equal(summary_of(&report),
                 "firstnan: bad: softmax wrote NaN (f16) in call 7\n"
                 "firstnan:   at step (net.cu:12)\n"
                 "firstnan:   output arg0: 3 NaN, 2 +Inf and 0 -Inf in 4096 elements, the first at "
                 "index 17\n"
                 "firstnan:   it then reached forward (call 8)\n"
                 "firstnan:   1 other origin in the report\n"
                 "firstnan: checked 20 of 20 ops (100%) on Test GPU\n"
                 "firstnan: report: firstnan.json\n");
    assert_contains(report_summary(&report, NULL, "/sr"), "(/src/net.cu:12)");
}

Test(summary, of_low_coverage_lists_the_most_called_operators) {
    Report report = clean_report();
    add_operator(&report, "rare", 1, 0);
    add_operator(&report, "often", 9, 0);
    add_operator(&report, "partly", 8, 3);
    add_operator(&report, "equally", 5, 0);
    assert_equal(summary_of(&report),
                 "firstnan: incomplete: no NaN or Inf was seen, but coverage is below 100%\n"
                 "firstnan:   unchecked: often, 9 calls: no format is known\n"
                 "firstnan:   unchecked: partly, 5 calls: no format is known\n"
                 "firstnan:   unchecked: equally, 5 calls: no format is known\n"
                 "firstnan:   more unchecked operators are in the report\n"
                 "firstnan:   to accept this coverage, pass --min-coverage 39.39\n"
                 "firstnan: checked 13 of 33 ops (39.39%) on Test GPU\n"
                 "firstnan: report: firstnan.json\n");
}

Test(summary, admits_what_it_does_not_know) {
    Report report = bad_report();
    report.operators.items[1].method = METHOD_INFERRED;
    assert_contains(summary_of(&report), "  inferred by comparing");
    report.findings.items[0].ambiguous = true;
    assert_contains(summary_of(&report), "  ambiguous: ");
    report.operators.items[1].stack.items[0].line = 0;
    assert_contains(summary_of(&report), "at step (train+0x1a2b)\nfirstnan:   compile with -g");
}

Test(summary, mentions_failures_of_the_program) {
    Report report = clean_report();
    report.process.exit_code = 3;
    *LIST_APPEND(&report.api_errors) = (ApiError){
        .call = strdup("cuMemAlloc"), .status = strdup("CUDA_ERROR_OUT_OF_MEMORY"), .count = 1};
    assert_contains(summary_of(&report), "cuMemAlloc failed with CUDA_ERROR_OUT_OF_MEMORY\n"
                                         "firstnan: the command exited with status 3\n");
}

Test(summary, offers_no_minimum_for_lost_checks) {
    Report report = clean_report();
    report_add_problem(&report, "the context was lost");
    const char *summary = summary_of(&report);
    assert_contains(summary, "problem: the context was lost\n");
    assert_contains(summary, "--error-exitcode 0\n");
    cr_assert_null(strstr(summary, "--min-coverage"));
}

Test(summary, the_minimum_that_it_offers_is_accepted) {
    seed_random(6);
    for (int round = 0; round < 2000; round++) {
        Report report = clean_report();
        uint64_t ops = round % 2 ? 9990 : 1 + random_below(10000000);
        add_operator(&report, "op", ops, round % 3 ? random_below(ops) : ops - 1);
        const char *flag = strstr(summary_of(&report), "--min-coverage ");
        cr_assert_not_null(flag);
        const char *value = strchr(flag, ' ') + 1;
        Settings settings = settings_default();
        value = text_format("%.*s", (int)strcspn(value, "\n"), value);
        cr_assert_null(settings_parse(&settings, SETTING_MIN_COVERAGE, value));
        report.min_coverage = settings.min_coverage;
        cr_assert_eq(report_verdict(&report), VERDICT_CLEAN, "%s", flag);
        cr_assert_lt(coverage_percent(report_coverage(&report)) - settings.min_coverage, 0.01);
        report_free(&report);
    }
}

Test(summary, escapes_control_characters_and_cuts_long_names) {
    Report report = clean_report();
    add_operator(&report, u8"a\n\x1b[2J\xc2\x9b\xff\u00e9", 1, 0);
    add_operator(&report, text_format(u8"%099d\u00e9", 0), 1, 0);
    assert_contains(summary_of(&report), u8"a\\x0a\\x1b[2J\\xc2\\x9b\\xff\u00e9, 1 call");
    assert_contains(summary_of(&report), "000..., 1 call");
}

Test(summary, of_any_report_is_short_and_plain) {
    seed_random(7);
    for (int round = 0; round < 300; round++) {
        Report report = random_report(8);
        const char *summary = summary_of(&report);
        int lines = 0;
        bool plain = true;
        for (const char *line = summary; *line; line = strchr(line, '\n') + 1, lines++) {
            plain &= strncmp(line, "firstnan: ", 10) == 0;
            for (const char *at = line; *at != '\n'; at++) {
                plain &= (unsigned char)*at >= ' ' && *at != 0x7f;
            }
        }
        cr_assert(plain && lines <= 21, "%s", summary);
        report_free(&report);
    }
}
