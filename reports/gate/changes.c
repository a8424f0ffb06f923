// Each comparison files one side's figures under its operators' keys, and looks the other's up.
#include "reports/gate/changes.h"

#include <inttypes.h>
#include <math.h>

#include "reports/digest.h"
#include "reports/float_format.h"
#include "reports/gate/figures.h"
#include "reports/gate/pairing.h"

static bool is_diagnosed(const Report *report) {
    for (size_t i = 0; i < report->findings.count; i++) {
        if (report->findings.items[i].is_undiagnosed) {
            return false;
        }
    }
    return true;
}

static uint64_t finding_key(const PairedReport *side, const Finding *finding, bool with_cause) {
    uint64_t key = digest_number(side->keys[finding->operator_index], finding->value);
    return with_cause ? digest_number(key, finding->cause) : key;
}

// Remarks on each error of `side`, by whether `other` has it too. TOPIC_COUNT says nothing.
static void sort_errors(Remarks *remarks, const PairedReport *side, const PairedReport *other,
                        Topic if_shared, Topic if_not) {
    bool with_cause = is_diagnosed(side->report) && is_diagnosed(other->report);
    Figures others = {0};
    for (size_t i = 0; i < other->report->findings.count; i++) {
        const Finding *finding = &other->report->findings.items[i];
        // An error that has been suppressed since is not gone.
        if (finding_is_error(other->report, finding) ||
            (finding->suppressed && if_not == TOPIC_BETTER)) {
            figures_add(&others, finding_key(other, finding, with_cause), 0);
        }
    }
    figures_sort(&others);
    for (size_t i = 0; i < side->report->findings.count; i++) {
        const Finding *finding = &side->report->findings.items[i];
        Topic topic =
            figures_find(&others, finding_key(side, finding, with_cause)) ? if_shared : if_not;
        if (topic != TOPIC_COUNT && finding_is_error(side->report, finding)) {
            remark_on_finding(remarks, topic, side->report, finding);
        }
    }
    remarks->failed |= !figures_free(&others);
}

// Summed over the origins, since which of them overflows first varies from run to run.
static uint64_t overflow_steps(const Report *report) {
    uint64_t steps = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        if (finding->is_overflow && !finding->suppressed) {
            steps += finding->step_count > 0 ? finding->step_count : finding->count;
        }
    }
    return steps;
}

// A longer run may overflow more often, as long as it does so at no higher a rate.
static void compare_overflow(Remarks *remarks, const Report *report, const Report *baseline) {
    if (!is_diagnosed(report) || !is_diagnosed(baseline)) {
        remark(remarks, TOPIC_NOTE, "overflow is not compared: a report has no diagnosis");
        return;
    }
    uint64_t now = overflow_steps(report);
    uint64_t before = overflow_steps(baseline);
    double steps_now = (double)report->steps.count;
    double steps_before = (double)baseline->steps.count;
    bool has_steps = steps_now > 0 && steps_before > 0;
    bool is_rate_higher = (double)now * steps_before > (double)before * steps_now;
    bool is_rate_lower = (double)now * steps_before < (double)before * steps_now;
    if (now > before ? !has_steps || is_rate_higher
                     : now < before && (!has_steps || is_rate_lower)) {
        remark(remarks, now > before ? TOPIC_MORE_OVERFLOW : TOPIC_BETTER,
               "%s that overflowed: %" PRIu64 ", against %" PRIu64 " in the baseline",
               has_steps ? "steps" : "calls", now, before);
    }
}

static Figures least_headroom(const PairedReport *side) {
    Figures headroom = {0};
    for (size_t i = 0; i < side->report->operators.count; i++) {
        const Operator *op = &side->report->operators.items[i];
        for (size_t j = 0; j < op->outputs.count; j++) {
            const Output *output = &op->outputs.items[j];
            figures_add(&headroom, digest_text(side->keys[i], output->name),
                        format_headroom_bits(output->dtype, output->absmax));
        }
    }
    figures_sort(&headroom);
    return headroom;
}

static void compare_headroom(Remarks *remarks, const Pairing *pairing, double tolerance) {
    Figures baseline = least_headroom(&pairing->baseline);
    for (size_t i = 0; i < pairing->run.report->operators.count; i++) {
        const Operator *op = &pairing->run.report->operators.items[i];
        for (size_t j = 0; j < op->outputs.count; j++) {
            const Output *output = &op->outputs.items[j];
            const Figure *before =
                figures_find(&baseline, digest_text(pairing->run.keys[i], output->name));
            double now = format_headroom_bits(output->dtype, output->absmax);
            // An output that held only zeros gives no scale to compare with.
            if (before && isfinite(before->value) && before->value - now > tolerance + 1e-9) {
                remark_on_operator(remarks, TOPIC_LOST_HEADROOM, op,
                                   "%s (%s) reached %.3g, leaving %.1f bits against %.1f",
                                   output->name ? output->name : "an output",
                                   format_name(output->dtype), output->absmax, now, before->value);
            }
        }
    }
    remarks->failed |= !figures_free(&baseline);
}

static uint64_t unchecked_calls(const Operator *op) {
    return op->calls - op->checked_calls - op->excluded_calls;
}

// The percentage can hold while one unchecked operator takes the place of another.
static void find_newly_unchecked(Remarks *remarks, const Pairing *pairing) {
    Figures unchecked = {0};
    for (size_t i = 0; i < pairing->baseline.report->operators.count; i++) {
        if (unchecked_calls(&pairing->baseline.report->operators.items[i]) > 0) {
            figures_add(&unchecked, pairing->baseline.keys[i], 0);
        }
    }
    figures_sort(&unchecked);
    for (size_t i = 0; i < pairing->run.report->operators.count; i++) {
        const Operator *op = &pairing->run.report->operators.items[i];
        if (unchecked_calls(op) > 0 && !figures_find(&unchecked, pairing->run.keys[i])) {
            remark_on_operator(remarks, TOPIC_LOST_COVERAGE, op,
                               "%" PRIu64 " of its calls went unchecked: %s", unchecked_calls(op),
                               op->unchecked_reason ? op->unchecked_reason : "no reason is given");
        }
    }
    remarks->failed |= !figures_free(&unchecked);
}

static void compare_coverage(Remarks *remarks, const Pairing *pairing, bool may_fall) {
    Coverage now = report_coverage(pairing->run.report);
    Coverage before = report_coverage(pairing->baseline.report);
    if (now.checked == 0) {
        return; // that is incomplete, whatever the baseline
    }
    if (coverage_percent(now) != coverage_percent(before)) {
        Topic if_lower = may_fall ? TOPIC_NOTE : TOPIC_LOST_COVERAGE;
        remark(remarks, coverage_percent(now) < coverage_percent(before) ? if_lower : TOPIC_BETTER,
               "%" PRIu64 " of %" PRIu64 " ops were checked, against %" PRIu64 " of %" PRIu64
               " in the baseline",
               now.checked, now.ops, before.checked, before.ops);
    }
    if (!may_fall) {
        find_newly_unchecked(remarks, pairing);
    }
}

void remark_on_changes(Remarks *remarks, const Report *report, const GateRules *rules) {
    Pairing pairing;
    if (pairing_make(&pairing, report, rules->baseline)) {
        sort_errors(remarks, &pairing.run, &pairing.baseline, TOPIC_KNOWN_ERROR, TOPIC_NEW_ERROR);
        sort_errors(remarks, &pairing.baseline, &pairing.run, TOPIC_COUNT, TOPIC_BETTER);
        compare_overflow(remarks, report, rules->baseline);
        compare_headroom(remarks, &pairing, rules->headroom_tolerance);
        compare_coverage(remarks, &pairing, rules->has_min_coverage);
    } else {
        remarks->failed = true;
    }
    pairing_free(&pairing);
}
