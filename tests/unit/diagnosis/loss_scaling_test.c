// Which overflows loss scaling excuses.
#include "tests/unit/diagnosis/recording.h"

TestSuite(loss_scaling, .init = start_recording);

typedef struct {
    double scale, floor; // it halves after each skipped update, as far as its floor
    unsigned micro_batches;
    bool reads_each_loss, keeps_statistics;
    bool ignores_overflow, clips, stores_old_weights;
    Method method;
} Trainer;

// Each letter is a step: `.` is healthy, and the others go wrong in their first micro-batch. `b`
// and `f` overflow in the backward and the forward pass, `n` makes a NaN, and `r` receives one.
static void train_step(Trainer *trainer, char kind) {
    Method method = trainer->method;
    play_transfer((Transfer){.kind = TRANSFER_CLEAR, .to = buffer(GRADIENT), .dense = true});
    hold(GRADIENT, 0);
    for (unsigned micro = 0; micro <= trainer->micro_batches; micro++) {
        int fault = micro == 0 ? kind : '.';
        play((RecordedOp){"forward", WEIGHTS, .to = HIDDEN, .factor = 1, .method = method,
                          .overflows = fault == 'f' ? HAS_POS_INF : 0});
        if (trainer->keeps_statistics) {
            play((RecordedOp){"statistics", HIDDEN, STATISTICS, STATISTICS, .method = method});
        }
        if (trainer->reads_each_loss) {
            play_download(HIDDEN);
        }
        play((RecordedOp){"backward", HIDDEN, .to = SCORES, .factor = trainer->scale,
                          .overflows = fault == 'b' ? HAS_INF : 0,
                          .makes = fault == 'n' ? HAS_NAN : 0, .method = method, .absmax = 1e38});
        play((RecordedOp){"accumulate", SCORES, GRADIENT, GRADIENT, .method = method, .absmax = 1});
    }
    play((RecordedOp){"reduce", GRADIENT, .to = GRADIENT, .makes = kind == 'r' ? HAS_NAN : 0,
                      .method = METHOD_SCAN, .is_collective = true, .absmax = 1});
    play_download(GRADIENT);
    if (trainer->clips) {
        play((RecordedOp){"clip", GRADIENT, .to = GRADIENT, .erases = true, .absmax = 1});
    }
    static double largest_weight = 1;
    bool is_applied = kind == '.' || trainer->ignores_overflow;
    if (is_applied || trainer->stores_old_weights) {
        play((RecordedOp){"update", GRADIENT, WEIGHTS, WEIGHTS, .selects = !is_applied,
                          .method = method, .absmax = largest_weight += is_applied});
    }
    if (!is_applied && trainer->scale / 2 >= trainer->floor) {
        trainer->scale /= 2;
    }
}

static const Finding *train(Trainer trainer, const char *steps) {
    start_recording();
    for (; *steps; steps++) {
        train_step(&trainer, *steps);
    }
    return report_first_bad(finish());
}

static const Trainer dynamic = {.scale = 0x1p24}, fixed = {.scale = 1024, .floor = 1024};

Test(loss_scaling, answer_does_not_depend_on_how_the_loop_is_laid_out) {
    const unsigned micro_batches[] = {0, 3, 64, 99};
    for (unsigned trial = 0; trial < 32; trial++) {
        Trainer trainer = trial & 4 ? fixed : dynamic;
        trainer.micro_batches = micro_batches[trial % 4];
        trainer.reads_each_loss = trial & 8;
        trainer.stores_old_weights = trial & 16;
        cr_assert_null(train(trainer, "bbb...b.bb..b"), "trial %u", trial);
        expect_finding("backward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
        cr_assert(finding_of("backward")->count == 7 && tracker.episodes.certainties == 0);
        const Finding *first = train(trainer, "bb...f..b..");
        cr_assert(first && first->operator_index == operator_named("forward"), "trial %u", trial);
        cr_assert_eq(first->call, 5 * (trainer.micro_batches + 1) + 1);
        cr_assert(first->scaling == SCALING_UNSCALED && first->spared_weights && first->is_certain);
    }
}

Test(loss_scaling, is_seen_by_every_method) {
    for (Method method = METHOD_SCAN; method <= METHOD_INFERRED; method++) {
        train((Trainer){0x1p24, .method = method}, "bbb.....b...");
        expect_findings(1, VERDICT_CLEAN);
        cr_assert_eq(finding_of("backward")->fate, FATE_RECOVERED);
    }
}

Test(loss_scaling, run_without_an_update_is_incomplete_only_while_its_scale_falls) {
    train(dynamic, "bb");
    expect_findings(1, VERDICT_INCOMPLETE);
    cr_assert_eq(finding_of("backward")->scaling, SCALING_FALLING);
    cr_assert_eq(train(fixed, "bb")->scaling, SCALING_NO_UPDATE);
    cr_assert_eq(train((Trainer){1024, .floor = 256}, "bbbbbbbbbb")->scaling, SCALING_NO_UPDATE);
}

Test(loss_scaling, small_constant_is_no_scale) {
    cr_assert_eq(train((Trainer){8, .floor = 8}, "..b..")->scaling, SCALING_UNSCALED);
    cr_assert_null(train((Trainer){.scale = 8}, "..b.."));
}

Test(loss_scaling, update_that_computes_with_it_is_an_error_even_if_it_was_clipped) {
    for (int clips = 0; clips < 2; clips++) {
        Trainer trainer = {1024, .ignores_overflow = true, .clips = clips};
        const Finding *first = train(trainer, "...b..");
        cr_assert(first && first->call == 4 && first->scaling == SCALING_APPLIED);
        cr_assert(first->persists == !clips && !first->spared_weights);
        cr_assert(clips || tracker.episodes.certainties == 1);
    }
    cr_assert_null(train((Trainer){1024, .clips = true}, "...b.."));
}

Test(loss_scaling, nan_is_never_excused_and_outranks_a_warm_up) {
    const Finding *first = train(dynamic, "bb..n..");
    cr_assert(first->value == VALUE_NAN && first->call == 5 && first->is_certain);
    cr_assert_eq(train((Trainer){1024, .floor = 256}, "bbnnnnnnnnnn")->value, VALUE_NAN);
}

Test(loss_scaling, recurs_at_a_scale_of_one_or_when_updates_stop) {
    const Finding *first = train((Trainer){8, .floor = 1}, "b...bbb");
    cr_assert(first && first->fate == FATE_RECURRING && first->call == 5 && first->count == 3);
    for (unsigned trial = 0; trial < 4; trial++) {
        Trainer trainer = fixed;
        trainer.micro_batches = trial & 1 ? 70 : 0;
        trainer.stores_old_weights = trial & 2;
        cr_assert_null(train(trainer, "b...bbbb"));
        first = train(trainer, "b...bbbbbbbbbbbb");
        cr_assert(first && first->fate == FATE_RECURRING, "trial %u", trial);
        cr_assert_eq(first->call, 4 * (trainer.micro_batches + 1) + 1);
    }
}

Test(loss_scaling, poisoned_statistics_persist) {
    for (Method method = METHOD_PROBE; method <= METHOD_INFERRED; method++) {
        const Finding *first =
            train((Trainer){1024, .keeps_statistics = true, .method = method}, "...f.....");
        cr_assert(first->call == 4 && first->fate == FATE_SPREAD && first->persists);
    }
}

Test(loss_scaling, average_that_carries_it_past_an_update_is_an_error) {
    Trainer trainer = dynamic;
    for (const char *kind = "..b..."; *kind; kind++) {
        train_step(&trainer, *kind);
        play((RecordedOp){"average", GRADIENT, STATISTICS, .to = STATISTICS});
    }
    expect_finding("backward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_SPREAD);
}

Test(loss_scaling, optimiser_whose_result_is_copied_back_updates) {
    for (unsigned step = 0; step < 4; step++) {
        play((RecordedOp){"forward", WEIGHTS, .to = HIDDEN});
        play((RecordedOp){"backward", HIDDEN, .to = GRADIENT, .factor = 1024,
                          .overflows = step == 0 ? HAS_INF : 0});
        if (step > 0) {
            play((RecordedOp){"descend", GRADIENT, WEIGHTS, SCORES, .absmax = 1});
            play_copy(WEIGHTS, SCORES);
        }
    }
    expect_finding("backward", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
}

Test(loss_scaling, received_value_recovers_unless_an_update_uses_it) {
    train(dynamic, "..r..");
    expect_finding("reduce", VALUE_NAN, CAUSE_RECEIVED, FATE_RECOVERED);
    cr_assert_not_null(train((Trainer){1024, .ignores_overflow = true}, "..r.."));
}

// The gradient of the residual stream is built up in place, layer by layer, as weights are.
Test(loss_scaling, tensor_that_each_pass_begins_afresh_is_no_weight) {
    for (unsigned step = 0; step < 3; step++) {
        play((RecordedOp){"forward", WEIGHTS, .to = HIDDEN});
        play((RecordedOp){"seed", HIDDEN, .to = GRADIENT, .factor = 4096 >> step});
        for (unsigned layer = 0; layer < 12; layer++) {
            play((RecordedOp){"branch", GRADIENT, .to = SCORES,
                              .overflows = step == 0 && layer == 5 ? HAS_INF : 0});
            play((RecordedOp){"residual", SCORES, GRADIENT, GRADIENT, .absmax = 1});
        }
        if (step > 0) {
            play((RecordedOp){"update", GRADIENT, WEIGHTS, WEIGHTS, .absmax = 1});
        }
    }
    expect_finding("branch", VALUE_POS_INF, CAUSE_COMPUTED, FATE_RECOVERED);
    cr_assert_eq(tracker.episodes.certainties, 0);
}

Test(loss_scaling, long_collapse_is_kept_in_bounded_memory) {
    Trainer trainer = {0x1p20, .floor = 1};
    for (unsigned step = 1; step <= 3000; step++) {
        train_step(&trainer, step <= 4 || step > 200 ? 'b' : '.');
    }
    expect_findings(2, VERDICT_BAD);
    const Finding *first = report_first_bad(&tracker.report);
    cr_assert(first->fate == FATE_RECURRING && first->call == 201 && first->count == 2800);
    size_t kept = 0;
    const Producer *producer = episodes_producer(&tracker.episodes, first->operator_index);
    for (const Episode *episode = producer->episodes; episode; episode = episode->older) {
        kept++;
    }
    cr_assert_lt(kept, 12);
    cr_assert_lt(tracker.episodes.discoveries, 30);
}
