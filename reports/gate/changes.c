// Each comparison puts one report's values in a table by operator key, and looks up the other's.
#include "reports/gate/changes.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/digest.h"
#include "base/digest_table.h"
#include "reports/gate/headroom.h"

static uint64_t finding_key(const PairedReport *side, const Finding *finding) {
    uint64_t key = digest_number(side->keys[finding->operator_index], finding->value);
    return digest_number(key, finding->cause);
}

static bool does_damage(const Finding *finding) {
    return finding->fate == FATE_SPREAD || finding->fate == FATE_RECURRING;
}

// An error that did no damage in the baseline, and does now, fails the gate as a new one would.
static void sort_errors(Remarks *remarks, const Pairing *pairing) {
    const Report *run = pairing->run.report, *baseline = pairing->baseline.report;
    DigestTable known = {0}; // 0 for one that did damage, else 1
    for (size_t i = 0; i < baseline->findings.count; i++) {
        const Finding *finding = &baseline->findings.items[i];
        if (finding_is_error(baseline, finding)) {
            digest_table_add(&known, finding_key(&pairing->baseline, finding),
                             !does_damage(finding));
        }
    }
    digest_table_sort(&known);
    for (size_t i = 0; i < run->findings.count; i++) {
        const Finding *finding = &run->findings.items[i];
        const DigestEntry *before = digest_table_find(&known, finding_key(&pairing->run, finding));
        bool is_worse = before && before->value > 0 && does_damage(finding);
        Topic topic = is_worse ? TOPIC_WORSE_ERROR : TOPIC_KNOWN_ERROR;
        if (finding_is_error(run, finding)) {
            remark_on_finding(remarks, before ? topic : TOPIC_NEW_ERROR, run, finding);
        }
    }
    remarks->failed |= !digest_table_free(&known);
}

// An error is not gone if it has been suppressed, or if some calls of its operator went unseen.
static void find_gone_errors(Remarks *remarks, const Pairing *pairing) {
    const Report *run = pairing->run.report, *baseline = pairing->baseline.report;
    DigestTable left = {0};
    for (size_t i = 0; i < run->findings.count; i++) {
        const Finding *finding = &run->findings.items[i];
        if (finding_is_error(run, finding) || finding->suppressed) {
            digest_table_add(&left, finding_key(&pairing->run, finding), 0);
        }
    }
    for (size_t i = 0; i < run->operators.count; i++) {
        if (run->operators.items[i].checked_calls < run->operators.items[i].calls) {
            digest_table_add(&left, pairing->run.keys[i], 0);
        }
    }
    digest_table_sort(&left);
    for (size_t i = 0; i < baseline->findings.count; i++) {
        const Finding *finding = &baseline->findings.items[i];
        if (finding_is_error(baseline, finding) &&
            !digest_table_find(&left, finding_key(&pairing->baseline, finding)) &&
            !digest_table_find(&left, pairing->baseline.keys[finding->operator_index])) {
            remark_on_finding(remarks, TOPIC_BETTER, baseline, finding);
        }
    }
    remarks->failed |= !digest_table_free(&left);
}

// Summed over the origins, since which of them overflows first varies from run to run.
static uint64_t overflow_steps(const Report *report) {
    uint64_t steps = 0;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        if (finding->is_overflow && !finding->suppressed) {
            steps += finding->step_count > 0 ? finding->step_count : finding->count;
            for (size_t j = 0; j < finding->shared_with.count; j++) {
                const Sharer *other = &finding->shared_with.items[j];
                steps += other->step_count > 0 ? other->step_count : other->count;
            }
        }
    }
    return steps;
}

// A longer run may overflow more often, as long as it does so at no higher a rate.
static void compare_overflow(Remarks *remarks, const Report *report, const Report *baseline) {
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

static uint64_t unchecked_calls(const Operator *op) {
    return op->calls - op->checked_calls - op->excluded_calls;
}

// The percentage can hold while one unchecked operator takes the place of another.
static void find_newly_unchecked(Remarks *remarks, const Pairing *pairing) {
    DigestTable unchecked = {0};
    for (size_t i = 0; i < pairing->baseline.report->operators.count; i++) {
        if (unchecked_calls(&pairing->baseline.report->operators.items[i]) > 0) {
            digest_table_add(&unchecked, pairing->baseline.keys[i], 0);
        }
    }
    digest_table_sort(&unchecked);
    for (size_t i = 0; i < pairing->run.report->operators.count; i++) {
        const Operator *op = &pairing->run.report->operators.items[i];
        if (unchecked_calls(op) > 0 && !digest_table_find(&unchecked, pairing->run.keys[i])) {
            remark_on_operator(remarks, TOPIC_LOST_COVERAGE, pairing->run.report, op,
                               "%" PRIu64 " of its calls went unchecked: %s", unchecked_calls(op),
                               op->unchecked_reason ? op->unchecked_reason : "no reason is given");
        }
    }
    remarks->failed |= !digest_table_free(&unchecked);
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
    if (now.excluded != before.excluded) {
        remark(remarks, TOPIC_NOTE,
               "%" PRIu64 " ops were excluded, against %" PRIu64 " in the baseline", now.excluded,
               before.excluded);
    }
    if (!may_fall) {
        find_newly_unchecked(remarks, pairing);
    }
}

// Two programs may well call the same library function, so a few names alone prove nothing.
static bool is_same_program(Remarks *remarks, const Pairing *pairing) {
    Overlap overlap = pairing->overlap;
    if (overlap.by_fingerprint == 0 &&
        2 * overlap.paired <= MAX(overlap.in_run, overlap.in_baseline)) {
        remark(remarks, TOPIC_INCOMPLETE, "nothing was compared, since the baseline %s",
               overlap.in_baseline == 0 ? "has no operators"
               : overlap.paired == 0
                   ? "has no operator in common with this run; is it another program's?"
                   : "has only a few names in common with this run; is it another program's?");
        return false;
    }
    if (overlap.paired < overlap.in_run) {
        remark(remarks, TOPIC_NOTE,
               "the baseline lacks %zu of this run's %zu call sites, so their headroom was not "
               "compared",
               overlap.in_run - overlap.paired, overlap.in_run);
    }
    return true;
}

bool remark_on_changes(Remarks *remarks, const Report *report, const GateRules *rules) {
    Pairing pairing;
    bool is_paired = pairing_make(&pairing, report, rules->baseline);
    bool is_comparable = is_paired && is_same_program(remarks, &pairing);
    if (is_comparable) {
        sort_errors(remarks, &pairing);
        find_gone_errors(remarks, &pairing);
        compare_overflow(remarks, report, rules->baseline);
        remark_on_headroom(remarks, &pairing, rules->headroom_tolerance);
        compare_coverage(remarks, &pairing, rules->has_min_coverage);
    }
    remarks->failed |= !is_paired;
    pairing_free(&pairing);
    return is_comparable;
}
