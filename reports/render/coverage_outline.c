#include "reports/render/coverage_outline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "reports/explain/phrases.h"
#include "reports/suppress/unused.h"

double percent_rounded_down(Coverage coverage) {
    double percent = coverage_percent(coverage);
    double hundredths = round(percent * 100);
    return hundredths / 100 <= percent ? hundredths / 100 : (hundredths - 1) / 100;
}

// Whether the run would be incomplete whatever --min-coverage and --ignore-process were.
static bool lost_checks(const Report *report) {
    Report lenient = *report;
    lenient.min_coverage = 0;
    lenient.findings.count = lenient.problems.count = 0;
    return report->problems.count > report_count_escapes(report) ||
           report_verdict(&lenient) == VERDICT_INCOMPLETE;
}

static void outline_how_to_accept(Outline *outline) {
    const Report *report = outline->report;
    Coverage coverage = report_coverage(report);
    Text text = {0};
    if (lost_checks(report)) {
        text_add(&text,
                 "keep the program's exit status whatever the verdict, with --error-exitcode 0");
    } else if (report_first_undecided(report)) {
        text_add(&text, report_first_undecided(report)->scaling == SCALING_FALLING
                            ? "run until the weights have been updated"
                            : "suppress it, if you know it to be harmless");
    } else {
        bool has_escapes = report_count_escapes(report) > 0;
        text_add(&text, has_escapes ? "if no such process needs checking, pass " : "pass");
        phrase_ignore_options(&text, report);
        if (coverage_percent(coverage) < report->min_coverage) {
            text_printf(&text, " --min-coverage %g", percent_rounded_down(coverage));
        }
    }
    outline_take(outline, fact("to accept", PRIORITY_HIGH), &text);
}

void outline_incomplete(Outline *outline) {
    const Report *report = outline->report;
    Coverage coverage = report_coverage(report);
    Role role = heading(PRIORITY_ESSENTIAL, STYLE_WARNING);
    const char *seen = report->findings.count == 0 ? "no NaN or Inf was seen" : "no error was seen";
    if (coverage.checked == 0) {
        outline_add(outline, role, "incomplete: no op was checked");
    } else if (!report->process.finished) {
        outline_add(outline, role, "incomplete: the run did not reach its last report");
    } else if (lost_checks(report)) {
        outline_add(outline, role, "incomplete: %s, but checks were lost", seen);
    } else if (report_first_undecided(report)) {
        const Finding *finding = report_first_undecided(report);
        outline_add(
            outline, role, "incomplete: the %s from %s is undecided, since %s",
            value_word(finding->value), operator_words(report, finding->operator_index).text,
            finding->scaling == SCALING_FALLING ? "the run ended before its first update"
                                                : "firstnan cannot see all that handles it");
    } else if (report_count_escapes(report) > 0) {
        outline_add(outline, role, "incomplete: %s, but not every process could be followed", seen);
    } else {
        outline_add(outline, role, "incomplete: %s, but coverage is below %.15g%%", seen,
                    report->min_coverage);
    }
    outline_how_to_accept(outline);
}

static void add_extent_of_run(Text *text, const Outline *outline) {
    const Report *report = outline->report;
    size_t shown = outline_shown(outline, report->devices.count);
    for (size_t i = 0; i < shown; i++) {
        text_printf(text, "%s%s", i == 0 ? " on " : ", ",
                    shorten(report->devices.items[i].name).text);
    }
    text_add(text, shown < report->devices.count ? " and more" : "");
    if (report->steps.count > 0) {
        text_printf(text, ", in %s", count_words(report->steps.count, "step").text);
    }
    size_t present = report->ranks.present.count;
    if (present > 0 && report->ranks.world_size > present) {
        text_printf(text, ", on %zu of %u ranks", present, report->ranks.world_size);
    } else if (present > 1) {
        text_printf(text, ", on %zu ranks", present);
    }
}

static void outline_share(Outline *outline) {
    const Report *report = outline->report;
    Coverage coverage = report_coverage(report);
    Text text = {0};
    text_printf(&text, "checked %" PRIu64 " of %s", coverage.checked,
                count_words(coverage.ops, "op").text);
    if (coverage.ops > 0) {
        text_printf(&text, " (%g%%)", percent_rounded_down(coverage));
    }
    add_extent_of_run(&text, outline);
    uint64_t excluded = report_coverage(report).excluded;
    if (excluded > 0) {
        text_printf(&text, "; filters left out %" PRIu64 " more", excluded);
    }
    outline_take(outline, heading(PRIORITY_ESSENTIAL, STYLE_PLAIN), &text);
}

static void outline_strings(Outline *outline, Role first, const Strings *strings) {
    Role later = {first.label, item_priority(first.priority, 1), first.style};
    for (size_t i = 0; i < outline_shown(outline, strings->count); i++) {
        outline_add(outline, i == 0 ? first : later, "%s", strings->items[i]);
    }
    outline_add_rest(outline, later, strings->count);
}

static uint64_t unchecked_calls(const Operator *op) {
    return op->calls - op->checked_calls - op->excluded_calls;
}

// Operators with the most unchecked calls come first. Ties keep the report's order.
static int compare_unchecked(const void *left, const void *right) {
    const Operator *a = *(const Operator *const *)left;
    const Operator *b = *(const Operator *const *)right;
    if (unchecked_calls(a) != unchecked_calls(b)) {
        return unchecked_calls(a) > unchecked_calls(b) ? -1 : 1;
    }
    return (a > b) - (a < b);
}

static void outline_unchecked(Outline *outline) {
    const Report *report = outline->report;
    const Operator **unchecked = malloc((report->operators.count + 1) * sizeof(const Operator *));
    if (!unchecked) {
        outline->failed = true;
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < report->operators.count; i++) {
        if (unchecked_calls(&report->operators.items[i]) > 0) {
            unchecked[count++] = &report->operators.items[i];
        }
    }
    qsort(unchecked, count, sizeof(const Operator *), compare_unchecked);
    for (size_t i = 0; i < outline_shown(outline, count); i++) {
        const Operator *op = unchecked[i];
        outline_add(outline, fact("unchecked", item_priority(PRIORITY_MEDIUM, i)), "%s%s, %s: %s",
                    shorten(op->name).text, rank_words(op->rank).text,
                    count_words(unchecked_calls(op), "call").text,
                    op->unchecked_reason ? op->unchecked_reason : "no result had come in yet");
    }
    outline_add_rest(outline, fact("unchecked", PRIORITY_LOW), count);
    free(unchecked);
}

static void outline_audit(Outline *outline, const Audit *audit) {
    Role role = fact("audit", PRIORITY_MEDIUM);
    if (audit->failure) {
        outline_add(outline, role, "not done: %s", audit->failure);
    } else if (audit->was_requested) {
        outline_add(outline, role, "CUPTI saw %s run%s", count_words(audit->kernels, "kernel").text,
                    audit->missed.count == 0 ? ", and the hooks missed none" : "");
    }
    for (size_t i = 0; i < outline_shown(outline, audit->missed.count); i++) {
        const MissedKernel *kernel = &audit->missed.items[i];
        outline_add(outline, fact("missed", item_priority(PRIORITY_MEDIUM, i)), "%s, %s",
                    shorten(kernel->name).text, count_words(kernel->launches, "time").text);
    }
    outline_add_rest(outline, fact("missed", PRIORITY_LOW), audit->missed.count);
}

static void outline_ignored(Outline *outline) {
    const Report *report = outline->report;
    size_t count = report->escapes.count - report_count_escapes(report);
    for (size_t i = 0, shown = 0; shown < outline_shown(outline, count); i++) {
        if (report->escapes.items[i].is_ignored) {
            outline_add(outline, fact("ignored", item_priority(PRIORITY_MEDIUM, shown++)), "%s",
                        report->escapes.items[i].seen);
        }
    }
    outline_add_rest(outline, fact("ignored", PRIORITY_LOW), count);
}

void outline_coverage(Outline *outline) {
    outline_share(outline);
    outline_strings(outline, (Role){"problem", PRIORITY_HIGH, STYLE_WARNING},
                    &outline->report->problems);
    outline_ignored(outline);
    outline_unchecked(outline);
    outline_audit(outline, &outline->report->audit);
}

void outline_unused_suppressions(Outline *outline) {
    const Strings *unused = &outline->report->unused_suppressions;
    if (unused->count > 0) {
        outline_add(outline, heading(PRIORITY_MEDIUM, STYLE_PLAIN), "%s matched nothing",
                    count_words(unused->count, "suppression").text);
    }
    for (size_t i = 0; i < outline_shown(outline, unused->count); i++) {
        Text text = {0};
        text_printf(&text, "%s: ", unused->items[i]);
        explain_unused(&text, outline->report, unused->items[i]);
        outline_take(outline, fact("unused", item_priority(PRIORITY_LOW, i)), &text);
    }
    outline_add_rest(outline, fact("unused", item_priority(PRIORITY_LOW, 1)), unused->count);
}
