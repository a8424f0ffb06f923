// The syntax of suppressions, what they match, and the line that a report offers.
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "reports/suppress/suppressions.h"
#include "reports/suppress/unused.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

TestSuite(suppressions, .init = scratch_enter, .fini = scratch_leave);

static Suppressions parsed(const char *text) {
    Suppressions suppressions;
    ReadError error;
    cr_assert(suppressions_parse(text, &suppressions, &error), "%s in\n%s", error.message, text);
    return suppressions;
}

static Suppressions with_reason(const char *offered) {
    return parsed(text_format("%.*s# why", (int)(strrchr(offered, '#') - offered), offered));
}

// An x for each finding that is suppressed, and a dot for each other.
static const char *matched(Report *report, Suppressions suppressions) {
    suppressions_lift(report);
    cr_assert(suppressions_apply(&suppressions, report));
    suppressions_free(&suppressions);
    Text marks = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        text_add(&marks, report->findings.items[i].suppressed ? "x" : ".");
    }
    return text_finish(&marks);
}

Test(suppressions, reach_a_rank_that_received_the_value_once_every_sender_is_accepted) {
    Report report = report_empty();
    add_finding(&report, add_use(&report, "mean", "step", 1), 1);
    add_finding(&report, add_use(&report, "norm", "step", 2), 2);
    add_finding(&report, add_use(&report, "ncclAllReduce", "step", 3), 3)->cause = CAUSE_RECEIVED;
    const char *both = "nan:mean # why\nnan:norm # why";
    assert_equal(matched(&report, parsed(both)), "xx.");
    *LIST_APPEND(&report.findings.items[0].path) = (PathStep){.operator_index = 2, .call = 1};
    assert_equal(matched(&report, parsed("nan:mean # why")), "x..");
    assert_equal(matched(&report, parsed(both)), "xxx");
    report.findings.items[2].last_step = 500;
    assert_equal(matched(&report, parsed(both)), "xx.");
}

static size_t problems_under(Report *report, const char *entries) {
    matched(report, parsed(entries));
    return report->problems.count;
}

Test(suppressions, leave_open_what_an_inferred_reader_may_have_added) {
    Report report = report_empty();
    Finding *origin = add_finding(&report, add_use(&report, "pad", "step", 1), 1);
    for (unsigned line = 2; line <= 8; line++) {
        size_t reader = add_use(&report, line < 8 ? "layer" : "last", "step", line);
        report.operators.items[reader].method = METHOD_INFERRED;
        report.operators.items[reader].bad_calls = 1;
        if (line < 8) { // a path has no room for the last
            *LIST_APPEND(&origin->path) = (PathStep){.operator_index = reader, .call = 1};
        }
    }
    cr_assert_eq(problems_under(&report, "nan:pad # why\n*:* cause=uploaded # why"), 2);
    cr_assert_eq(problems_under(&report, "nan:pad # why\nnan:layer # why"), 1);
    cr_assert_eq(problems_under(&report, "nan:pad # why\nnan:la* # why"), 0);
    cr_assert_eq(problems_under(&report, "nan:layer # why"), 0);
}

// Three uses of one GEMM, and a kernel. Each is an origin, and the first reaches the second.
static Report four_origins(void) {
    Report report = report_empty();
    add_finding(&report, add_use(&report, "cublasSgemm", "forward", 10), 1);
    add_finding(&report, add_use(&report, "cublasSgemm", "forward", 20), 2);
    add_finding(&report, add_use(&report, "cublasSgemm", "backward", 30), 3);
    Finding *last = add_finding(&report, add_use(&report, "net::scale<float*, 2>", "step", 40), 4);
    last->value = VALUE_POS_INF;
    last->cause = CAUSE_UPLOADED;
    last->fate = FATE_UNREAD;
    last->output.name = strdup("arg1[]");
    *LIST_APPEND(&report.findings.items[0].path) = (PathStep){.operator_index = 1, .call = 1};
    report.process.finished = true;
    return report;
}

Test(suppressions, each_field_narrows_an_entry) {
    const char *cases[][2] = {
        {"*:*", "xxxx"},
        {"nan:*", "xxx."},
        {"-inf:*", "...."},
        {"*:cublas", "...."},
        {"*:cublas*", "xxx."},
        {"+inf:net::scale<float*, 2>", "...x"},
        {"*:* cause=uploaded", "...x"},
        {"*:* fate=spread", "xxx."},
        {"*:* output=arg1[]", "...x"},
        {"*:* caller=forward", "xx.."},
        {"*:* nth=2 caller=forward", ".x.."},
        {"*:cublasSgemm caller=backward nth=1", "..x."},
        {"*:cublasSgemm nth=3", "..x."},
    };
    Report report = four_origins();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *marks = matched(&report, parsed(text_format("%s # why", cases[i][0])));
        cr_assert_str_eq(marks, cases[i][1], "%s matched %s", cases[i][0], marks);
    }
}

Test(suppressions, may_be_spelt_as_the_summary_or_the_source_spells_them) {
    const char *cases[][2] = {
        {"NaN:*", "xxx."},
        {"+Inf : *", "...x"},
        {"*:* cause = uploaded", "...x"},
        {"*:cublasSgemm Caller =forward\tnth = 2 FATE= Spread", ".x.."},
        {"*:* cause=overflow", "..x."},
        {"*:\"cublasSgemm\" caller='backward'", "..x."},
        {"*:`cublasSgemm()` caller=forward()", "xx.."},
        {u8"*:\u201ccublasSgemm\u201d", "xxx."},
        {"*:void net::scale<float*, 2>(float*, void (*)(int))", "...x"},
        {"*:net::sca...", "...x"},
        {"*:* output=arg1[] (logits)", "...x"},
        {"*:* caller=step[abi:cxx11]", "...x"},
        {"*:*()", "...."},
        {"*:* caller=forward (net.cu:10)", "...."},
    };
    Report report = four_origins();
    report.findings.items[2].is_overflow = true;
    report.operators.items[3].stack.items[0].function = "step[abi:cxx11]";
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *marks = matched(&report, parsed(text_format("%s # why", cases[i][0])));
        cr_assert_str_eq(marks, cases[i][1], "%s matched %s", cases[i][0], marks);
    }
}

Test(suppressions, an_entry_that_matches_nothing_is_told_why) {
    const char *cases[][2] = {
        {"nan:gone", "no op is named 'gone'"},
        {"nan:scale", "but one is named 'net::scale<float*, 2>'"},
        {"nan:cublasSgemm_v2", "but one is named 'cublasSgemm'"},
        {"nan:cublassgemm cause:computed", "named 'cublassgemm cause:computed', but one is"},
        {"nan:cublasSgemm fate = gone", "the fate must be spread,"},
        {"nan:relu", "its op ran, but was the origin of no NaN or Inf"},
        {"-inf:cublasSgemm", "the nearest finding has value nan"},
        {"*:* cause=uploaded fate=erased", "has fate=unread"},
        {"*:net* output=logits", "has output=arg1[]"},
        {"*:* caller=forward (net.cu:10)", "has caller=forward"},
        {"*:* caller=backward nth=3", "has nth=1"},
    };
    Report report = four_origins();
    add_use(&report, "relu", "forward", 50);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_equal(matched(&report, parsed(text_format("%s # why", cases[i][0]))), "....");
        Text why = {0};
        explain_unused(&why, &report, report.unused_suppressions.items[0]);
        assert_contains(text_finish(&why), cases[i][1]);
    }
}

Test(suppressions, the_offered_line_leaves_an_origin_downstream_an_error) {
    Report report = four_origins();
    const char *lines[][2] = {
        {"nan:cublasSgemm cause=computed fate=spread caller=forward nth=1", "x..."},
        {"nan:cublasSgemm cause=computed fate=spread caller=forward nth=2", ".x.."},
        {"nan:cublasSgemm cause=computed fate=spread caller=backward", "..x."},
        {"+inf:net::scale<float\\*, 2> cause=uploaded fate=unread", "...x"},
    };
    for (size_t i = 0; i < report.findings.count; i++) {
        const char *line = suppression_for(&report, &report.findings.items[i]);
        assert_equal(line, text_format("%s  # TODO: say why", lines[i][0]));
        assert_equal(matched(&report, with_reason(line)), lines[i][1]);
        cr_assert_eq(report_first_bad(&report), &report.findings.items[i == 0]);
    }
}

Test(suppressions, the_offered_line_is_printable_and_matches_whatever_the_names) {
    seed_random(11);
    size_t tried = 0;
    for (int round = 0; round < 300; round++) {
        Report report = random_report(4);
        for (size_t i = 0; i < report.findings.count; i++, tried++) {
            const char *line = suppression_for(&report, &report.findings.items[i]);
            for (const char *cursor = line; *cursor; cursor++) {
                cr_assert(*cursor >= ' ' && *cursor < 0x7f, "%s", line);
            }
            cr_assert_eq(matched(&report, with_reason(line))[i], 'x', "%s", line);
        }
        report_free(&report);
    }
    cr_assert_gt(tried, 100);
}

Test(suppressions, names_that_look_like_syntax_are_matched_exactly) {
    const char *names[] = {
        "f<{lambda(int)#1}>", "a #b", "a cause=x", "a", "a?", "ab", "[a]", "a\\"};
    size_t count = sizeof names / sizeof *names;
    Report report = report_empty();
    for (size_t i = 0; i < count; i++) {
        add_finding(&report, add_use(&report, names[i], "main", 1), 1);
    }
    for (size_t i = 0; i < count; i++) {
        const char *marks =
            matched(&report, with_reason(suppression_for(&report, &report.findings.items[i])));
        cr_assert(strchr(marks, 'x') == marks + i && strrchr(marks, 'x') == marks + i, "%s: %s",
                  names[i], marks);
    }
}

Test(suppressions, reasons_and_unused_entries_reach_the_report) {
    Report report = four_origins();
    matched(&report,
            parsed("nan:gone  # old\nnan:* # see #12\n*:*\t#TODO: the rest\nnan:cu* # again"));
    assert_equal(report.findings.items[0].suppressed, "see #12");
    assert_equal(report.findings.items[3].suppressed, "TODO: the rest");
    cr_assert_eq(report.unused_suppressions.count, 1);
    assert_equal(report.unused_suppressions.items[0], "nan:gone");
    cr_assert_eq(report_verdict(&report), VERDICT_CLEAN);
}

Test(suppressions, a_running_program_gives_an_entry_the_benefit_of_the_doubt) {
    Report report = four_origins();
    Suppressions entry = parsed("nan:cublasSgemm fate=erased caller=elsewhere # why");
    cr_assert(suppressions_may_match(&entry, &report, &report.findings.items[0]));
    cr_assert_not(suppressions_may_match(&entry, &report, &report.findings.items[3]));
}

Test(suppressions, how_a_file_was_saved_does_not_matter) {
    const char *forms[] = {
        "\xef\xbb\xbf*:* caller=backward # why\r\n+inf:* # so\r\n",
        "\n\n  # a comment\n\t*:*   caller=backward  \t# why  \n \t\n+inf: * # so",
        "*:* caller=backward # why\r+inf:* # so\r",
        u8"*:*\u00a0caller=backward\u00a0#\u00a0why\n\u00a0+inf:* # so",
    };
    Report report = four_origins();
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        cr_assert(file_replace("file", forms[i]));
        Suppressions suppressions;
        ReadError error;
        cr_assert(suppressions_load("file", &suppressions, &error), "%s", error.message);
        assert_equal(matched(&report, suppressions), "..xx");
        assert_equal(report.findings.items[2].suppressed, "why");
    }
}

Test(suppressions, a_wrong_entry_is_refused_with_its_line) {
    const char *cases[][2] = {
        {"nan:softmax", "the entry has no reason"},
        {"nan:softmax #  ", "the entry has no reason"},
        {"nan:softmax  # TODO: say why", "'TODO: say why' is no reason"},
        {"nan:softmax  # todo:", "'todo:' is no reason"},
        {"softmax # why", "an entry is VALUE:OP"},
        {"inf:softmax # why", "the value must be nan, +inf, -inf, or *, not 'inf'"},
        {"net::softmax # why", "the value must be"},
        {"nan: cause=computed # why", "the op is empty"},
        {"nan:a fate=gone # why", "the fate must be spread, recurring,"},
        {"nan:a calller=main # why", "the keys are cause, fate, output, caller and nth, not 'call"},
        {"nan:a nth=0 # why", "nth must be a whole number from 1"},
        {"nan:a nth=1 nth=2 # why", "the nth is given twice"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Suppressions suppressions;
        ReadError error;
        const char *text = text_format("*:a # fine\r\n\r\n%s\r\n", cases[i][0]);
        cr_assert_not(suppressions_parse(text, &suppressions, &error), "%s", text);
        assert_contains(error.message, text_format("line 3: %s", cases[i][1]));
        cr_assert_eq(suppressions.count, 0);
    }
}
