// What became of a value, and which finding comes first.
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/diagnosis/recording.h"

TestSuite(fates, .init = start_recording);

typedef struct {
    ValueSet forward_overflows, backward_overflows, backward_makes;
    bool keeps_statistics, ignores_overflow, is_unmarked;
    Method method;
} TrainingStep;

// Mixed precision: a step whose gradient is not finite skips its update.
static void train(TrainingStep step) {
    bool is_bad = step.forward_overflows || step.backward_overflows || step.backward_makes;
    if (!step.is_unmarked) {
        play_step();
    }
    play((RecordedOp){"forward", WEIGHTS, .to = HIDDEN, .overflows = step.forward_overflows,
                      .method = step.method});
    if (step.keeps_statistics) {
        play((RecordedOp){"statistics", HIDDEN, STATISTICS, STATISTICS, .method = step.method});
    }
    play((RecordedOp){"backward", HIDDEN, .to = SCORES, .overflows = step.backward_overflows,
                      .makes = step.backward_makes, .method = step.method,
                      .absmax = is_bad ? 0 : 1e38});
    play((RecordedOp){"unscale", SCORES, .to = GRADIENT, .turns_into = HAS_NAN,
                      .method = step.method});
    play_download(GRADIENT);
    if (!is_bad || step.ignores_overflow) {
        play((RecordedOp){"update", GRADIENT, WEIGHTS, WEIGHTS, .method = step.method});
    }
}

static void train_for(unsigned steps, TrainingStep step) {
    for (unsigned i = 0; i < steps; i++) {
        train(step);
    }
}

static const TrainingStep clean = {0}, overflow = {.backward_overflows = HAS_INF};

Test(fates, loss_scaling_recovers_by_every_method_with_or_without_marks) {
    for (unsigned trial = 0; trial < 6; trial++) {
        start_recording();
        TrainingStep good = {.method = METHOD_SCAN + trial / 2, .is_unmarked = trial % 2};
        TrainingStep bad = good;
        bad.backward_overflows = HAS_INF;
        train_for(16, bad);
        for (unsigned i = 0; i < 20; i++) {
            train_for(40, good);
            train(bad);
        }
        expect_findings(1, VERDICT_CLEAN);
        expect_finding("backward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
        const Finding *finding = finding_of("backward");
        cr_assert(finding->step == 1 && finding->last_step == 16 + 20 * 41, "trial %u", trial);
        cr_assert_eq(finding->count, good.method == METHOD_INFERRED ? 21 : 36);
        cr_assert_eq(finding->step_count, finding->count);
        cr_assert_eq(tracker.episodes.certainties, 0);
    }
}

Test(fates, first_overflow_in_the_last_step_is_an_error) {
    train_for(5, clean);
    train(overflow);
    expect_finding("backward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_SPREAD);
    cr_assert(finding_of("backward")->last_clean_step == 5 && !finding_of("backward")->is_certain);
    train(clean);
    expect_findings(1, VERDICT_CLEAN);
}

Test(fates, half_a_step_is_not_a_whole_one) {
    train(overflow);
    train(clean);
    cr_assert(tracker_conclude(&tracker));
    cr_assert_eq(report_verdict(&tracker.report), VERDICT_BAD);
    train(clean);
    cr_assert(tracker_conclude(&tracker));
    cr_assert_eq(tracker.report.findings.items[0].fate, FATE_RECOVERED);
}

Test(fates, nan_or_a_pole_never_recovers) {
    for (int value = HAS_NAN; value <= HAS_NEG_INF; value *= 2) {
        start_recording();
        train(clean);
        train((TrainingStep){.backward_makes = value});
        cr_assert_geq(tracker.episodes.certainties, 1);
        train_for(5, clean);
        cr_assert(finding_of("backward")->fate == FATE_SPREAD &&
                  finding_of("backward")->is_certain);
        cr_assert(!finding_of("backward")->is_overflow);
    }
}

Test(fates, poisoned_statistics_spread_by_every_method) {
    for (Method method = METHOD_PROBE; method <= METHOD_INFERRED; method++) {
        start_recording();
        TrainingStep step = {.keeps_statistics = true, .method = method};
        train_for(3, step);
        step.forward_overflows = HAS_POS_INF;
        train(step);
        step.forward_overflows = 0;
        train(step);
        cr_assert(!finding_of("forward")->persists);
        train_for(200, step);
        expect_findings(1, VERDICT_BAD);
        expect_finding("forward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_SPREAD);
        cr_assert(finding_of("forward")->persists && finding_of("forward")->step == 4);
    }
}

Test(fates, overflow_that_reaches_the_weights_is_certain_two_steps_later) {
    train(overflow);
    train_for(3, clean);
    train((TrainingStep){.backward_overflows = HAS_INF, .ignores_overflow = true});
    train(clean);
    cr_assert_eq(tracker.episodes.certainties, 0);
    train(clean);
    cr_assert_eq(tracker.episodes.certainties, 1);
    expect_findings(2, VERDICT_BAD);
    cr_assert_eq(report_first_bad(&tracker.report)->step, 5);
}

Test(fates, value_read_long_after_it_seemed_gone_has_spread) {
    play_step();
    play((RecordedOp){"forward", WEIGHTS, .to = HIDDEN, .overflows = HAS_POS_INF});
    play_copy(STATISTICS, HIDDEN);
    train_for(300, clean);
    cr_assert_eq(finding_of("forward")->fate, FATE_RECOVERED);
    play((RecordedOp){"evaluate", STATISTICS, .to = LOSS});
    cr_assert_eq(finding_of("forward")->fate, FATE_SPREAD);
}

// Against a plain count over every window.
Test(fates, recurring_is_24_of_any_128_steps) {
    unsigned seed = 9, recurring = 0;
    for (unsigned trial = 0; trial < 60; trial++) {
        start_recording();
        bool came[400] = {false}, recurs = false;
        for (unsigned step = 0, in_window = 0; step < 400; step++) {
            came[step] = step < 398 && rand_r(&seed) % 100 < 14;
            in_window += came[step] - (step >= 128 && came[step - 128]);
            recurs |= in_window >= 24;
            train(came[step] ? overflow : clean);
        }
        const Finding *first = report_first_bad(finish());
        cr_assert_eq(first != NULL, recurs, "trial %u", trial);
        cr_assert(!first || (first->fate == FATE_RECURRING && first->step_count >= 24));
        recurring += recurs;
    }
    cr_assert(recurring > 10 && recurring < 50, "%u recurred", recurring);
}

Test(fates, collapse_is_dated_from_its_onset_and_kept_in_bounded_memory) {
    train_for(4, overflow);
    train_for(200, clean);
    train_for(5000, overflow);
    expect_findings(2, VERDICT_BAD);
    const Finding *first = report_first_bad(&tracker.report);
    cr_assert(first->fate == FATE_RECURRING && first->step == 205 && first->count == 5000);
    cr_assert_eq(first->last_clean_step, 204);
    size_t kept = 0;
    const Producer *producer = episodes_producer(&tracker.episodes, first->operator_index, 0);
    for (const Episode *episode = producer->episodes; episode; episode = episode->older) {
        kept++;
    }
    cr_assert_lt(kept, 8);
    cr_assert_lt(tracker.episodes.discoveries, 20);
}

static void drop_step(CallResult *result) {
    result->moment = (Moment){0};
    tracker.clock =
        (StepClock){.numbered_at = 1, .first_serial = 1, .visits = tracker.clock.visits};
    tracker.clock.visits.count = 0;
}

Test(fates, without_steps_the_origins_calls_count) {
    RecordedOp good = {"scale", BATCH, .to = HIDDEN, .adjust = drop_step}, bad = good;
    bad.overflows = HAS_POS_INF;
    play(bad);
    play(good);
    expect_finding("scale", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
    for (unsigned i = 0; i < 22; i++) {
        play(bad);
        play(good);
    }
    cr_assert(finding_of("scale")->fate == FATE_RECOVERED && finding_of("scale")->step == 0);
    play(bad);
    cr_assert(finding_of("scale")->fate == FATE_RECURRING && finding_of("scale")->count == 24);
}

Test(fates, mask_is_contained_however_far_it_goes) {
    play((RecordedOp){"fill", .to = MASK, .chooses = HAS_NEG_INF});
    for (unsigned step = 0; step < 200; step++) {
        play_step();
        play((RecordedOp){"add", HIDDEN, MASK, SCORES, .absmax = 1});
        play((RecordedOp){"causal", SCORES, .to = SCORES, .chooses = HAS_NEG_INF});
        play((RecordedOp){"softmax", SCORES, .to = LOSS, .erases = true});
        play_download(SCORES);
    }
    expect_findings(2, VERDICT_CLEAN);
    cr_assert(finding_of("causal")->count == 200 && finding_of("fill")->count == 1);
    const History *history = &tracker.report.operators.items[1].outputs.items[0].history;
    cr_assert_eq(history->bad_calls[0], 0);
    tracker.report.fails_on_notes = true;
    expect_findings(2, VERDICT_BAD);
}

Test(fates, sentinel_is_contained_until_a_reader_passes_it_on) {
    for (unsigned step = 0; step < 200; step++) {
        play_step();
        play((RecordedOp){"fill", .to = SCORES, .chooses = HAS_POS_INF});
        play((RecordedOp){"minimum", SCORES, .to = SCORES, .erases = true});
    }
    expect_findings(1, VERDICT_CLEAN);
    play((RecordedOp){"fill", .to = SCORES, .chooses = HAS_POS_INF});
    play((RecordedOp){"sum", SCORES, .to = LOSS});
    expect_findings(2, VERDICT_BAD);
    cr_assert_eq(report_first_bad(&tracker.report)->call, 201);
}

Test(fates, fatal_nan_comes_before_an_earlier_erased_one) {
    for (unsigned step = 1; step <= 10; step++) {
        play((RecordedOp){"divide", BATCH, .to = HIDDEN,
                          .makes = step == 2 || step == 9 ? HAS_NAN : 0});
        play((RecordedOp){"relu", HIDDEN, .to = SCORES, .erases = step != 9});
    }
    expect_findings(2, VERDICT_BAD);
    const Finding *erased = &tracker.report.findings.items[0];
    cr_assert(erased->step == 2 && erased->fate == FATE_ERASED);
    cr_assert_str_eq(path_of(erased), "-relu");
    cr_assert_eq(report_first_bad(&tracker.report)->step, 9);
}

Test(fates, received_overflow_recovers_as_on_its_own_rank) {
    for (unsigned step = 1; step <= 5; step++) {
        play((RecordedOp){"backward", HIDDEN, .to = GRADIENT});
        play((RecordedOp){"reduce", GRADIENT, .to = GRADIENT, .makes = step == 2 ? HAS_NAN : 0,
                          .method = METHOD_SCAN, .is_collective = true});
        play_download(GRADIENT);
    }
    expect_finding("reduce", VALUE_NAN, CAUSE_RECEIVED, FATE_RECOVERED);
}

// Until the first step ends, the loop over layers looks like the loop over steps.
Test(fates, overflow_in_the_first_step_is_not_judged_by_layers) {
    for (unsigned step = 1; step <= 4; step++) {
        play((RecordedOp){"embed", BATCH, .to = HIDDEN});
        for (unsigned layer = 0; layer < 12; layer++) {
            play((RecordedOp){"linear", HIDDEN, .to = SCORES,
                              .overflows = step == 1 && layer == 2 ? HAS_POS_INF : 0});
            play((RecordedOp){"residual", SCORES, .to = HIDDEN});
        }
        play((RecordedOp){"loss", HIDDEN, .to = LOSS});
        play_download(LOSS);
    }
    expect_finding("linear", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
    cr_assert(finding_of("linear")->step == 1 && finding_of("linear")->call == 3);
    cr_assert_eq(tracker.episodes.certainties, 0);
}

static void merge_thirty_bad_calls(CallResult *result) {
    result->calls = 100;
    result->bad_calls = 30;
    result->last_bad_call = result->call + 90;
    result->last_bad_moment = (Moment){result->moment.serial + 90, result->moment.step + 90};
}

Test(fates, calls_merged_on_the_device_still_recur) {
    train_for(3, clean);
    play((RecordedOp){"backward", HIDDEN, .to = SCORES, .overflows = HAS_INF,
                      .adjust = merge_thirty_bad_calls});
    const Finding *finding = finding_of("backward");
    cr_assert(finding->fate == FATE_RECURRING && finding->count == 30 && finding->last_step == 93);
}

// As masks look without probes. It gives the discoveries that the later half of them made.
static uint64_t write_neg_inf_at_many_sites(void) {
    static char names[60][sizeof "mask@60"];
    uint64_t halfway = 0;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        halfway = i == 30 ? tracker.episodes.discoveries : halfway;
        snprintf(names[i], sizeof names[i], "mask@%zu", i);
        play((RecordedOp){names[i], .to = MASK, .makes = HAS_NEG_INF});
    }
    return tracker.episodes.discoveries - halfway;
}

Test(fates, each_of_many_errors_of_neg_inf_is_told_at_once) {
    cr_assert_geq(write_neg_inf_at_many_sites(), 30);
    expect_findings(60, VERDICT_BAD);
}

static bool is_at_a_mask_site(const Finding *finding) {
    return finding->operator_index < 60;
}

Test(fates, accepted_findings_raise_no_alarm_and_delay_no_error) {
    tracker.episodes.may_be_accepted = is_at_a_mask_site;
    cr_assert_geq(write_neg_inf_at_many_sites(), 30); // the final report may not accept them
    cr_assert_eq(tracker.episodes.certainties, 0);
    uint64_t before = tracker.episodes.discoveries;
    play((RecordedOp){"logarithm", .to = LOSS, .makes = HAS_NEG_INF});
    cr_assert(tracker.episodes.discoveries > before && tracker.episodes.certainties == 1);
}
