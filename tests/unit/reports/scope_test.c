// A scope tells apart operators that have the same name and stack, wherever operators are compared.
#include <stdlib.h>
#include <string.h>

#include "reports/gate/gate.h"
#include "reports/json/excerpt.h"
#include "reports/json/read.h"
#include "reports/json/write.h"
#include "reports/merge/merge.h"
#include "reports/merge/shared_notes.h"
#include "reports/suppress/suppressions.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

// Two GEMMs from one native stack, of which the one at index `bad` is an origin.
static Report scoped(const char *first, const char *second, size_t bad) {
    Report report = report_empty();
    report.process.finished = true;
    const char *scopes[] = {first, second};
    for (size_t i = 0; i < 2; i++) {
        add_use(&report, "cublasSgemm", "gemm", 7);
        string_copy(&report.operators.items[i].scope, scopes[i]);
    }
    add_finding(&report, bad, 1);
    return report;
}

static Report parsed(const char *json) {
    Report report;
    ReadError error;
    cr_assert(report_from_json(json, &report, &error), "%s", error.message);
    return report;
}

static uint64_t fingerprint(Report report) {
    return finding_fingerprint(&report, identities_make(&report), &report.findings.items[0]);
}

static const char *judged(Report run, Report baseline) {
    return gate_judge(&run, &(GateRules){.baseline = &baseline}, &(Verdict){0});
}

Test(scope, survives_the_json_an_excerpt_and_a_merge) {
    Report report = scoped(NULL, "net.py:20", 1), whole = clean_report();
    const char *json = report_to_json(&report);
    assert_contains(json, "\"scope\": null");
    Report read = parsed(json), excerpt = parsed(excerpt_to_json(&report, "cut down"));
    cr_assert_null(read.operators.items[0].scope);
    assert_equal(excerpt.operators.items[0].scope, "net.py:20");
    cr_assert(report_merge(&whole, &read));
    assert_equal(whole.operators.items[2].scope, "net.py:20");
}

Test(scope, decides_the_fingerprint_whatever_the_order_of_the_calls) {
    uint64_t original = fingerprint(scoped("attend", "project", 1));
    cr_assert_neq(original, fingerprint(scoped("attend", "project", 0)));
    cr_assert_neq(original, fingerprint(scoped("attend", "embed", 1)));
    cr_assert_eq(original, fingerprint(scoped("project", "attend", 0)));
    cr_assert_eq(fingerprint(scoped(NULL, NULL, 0)), fingerprint(scoped("attend", NULL, 1)));
}

Test(scope, pairs_operators_in_the_gate) {
    Report baseline = scoped("attend", "project", 1);
    assert_contains(judged(scoped("project", "attend", 0), baseline), "known error");
    assert_contains(judged(scoped("project", "attend", 1), baseline),
                    "new error: cublasSgemm in gemm (net.cu:7) at attend: ");
}

Test(scope, may_change_as_lines_move_and_the_gate_still_pairs) {
    Report baseline = scoped("net.py:10", "net.py:20", 1);
    assert_contains(judged(scoped("net.py:13", "net.py:23", 1), baseline), "known error");
    assert_contains(judged(scoped("net.py:13", "net.py:23", 0), baseline), "new error");
}

Test(scope, is_not_crossed_by_an_offered_suppression) {
    Report report = scoped("attend", "project", 0);
    add_finding(&report, 1, 2);
    char *line = suppression_for(&report, &report.findings.items[1]);
    *strchr(line, '#') = '\0';
    Suppressions suppressions;
    ReadError error;
    cr_assert(suppressions_parse(text_format("%s# known", line), &suppressions, &error));
    cr_assert(suppressions_apply(&suppressions, &report));
    cr_assert(!report.findings.items[0].suppressed && report.findings.items[1].suppressed);
}

static size_t notes_left_by_folding(Report job) {
    add_finding(&job, 1, 2);
    for (unsigned rank = 0; rank < 2; rank++) {
        job.operators.items[rank].rank = (Rank){true, rank};
        job.findings.items[rank].fate = FATE_CONTAINED;
    }
    cr_assert(shared_notes_fold(&job));
    return job.findings.count;
}

Test(scope, keeps_the_notes_of_ranks_apart) {
    cr_assert_eq(notes_left_by_folding(scoped("attend", "attend", 0)), 1);
    cr_assert_eq(notes_left_by_folding(scoped("attend", "project", 0)), 2);
}
