// Warnings of steady growth.
#include <math.h>
#include <stdlib.h>

#include "tests/unit/diagnosis/recording.h"

TestSuite(growth, .init = start_recording);

// Three layers share the operator. Gives the warning, or NULL.
static const Warning *warning_for(double (*magnitude)(double step), unsigned steps, double noise) {
    static unsigned seed = 1;
    start_recording();
    for (unsigned step = 1; step <= steps; step++) {
        play_step();
        for (unsigned layer = 0; layer < 3; layer++) {
            double factor = 1 + noise * rand_r(&seed) / RAND_MAX;
            play((RecordedOp){"layer", BATCH, .to = HIDDEN, .absmax = magnitude(step) * factor});
        }
    }
    expect_findings(0, VERDICT_CLEAN);
    return tracker.report.warnings.count ? tracker.report.warnings.items : NULL;
}

static double doubling(double step) {
    return exp2(step / 10);
}

static double in_stairs(double step) {
    return exp2(floor(step / 10));
}

static double late(double step) {
    return step < 100 ? 1 : exp2((step - 100) / 10);
}

static double slow(double step) {
    return exp2(step / 120);
}

static double steady(double step) {
    return 3 + sin(step);
}

static double summing(double step) {
    return step;
}

static double squaring(double step) {
    return step * step;
}

static double levelling(double step) {
    return exp2(fmin(step, 20));
}

static double jumping(double step) {
    return step < 50 ? 1 : 1000;
}

Test(growth, gives_the_steps_left) {
    for (unsigned steps = 40; steps < 1000; steps += 37) {
        const Warning *warning = warning_for(doubling, steps, 0.2);
        cr_assert(warning && !warning->counts_in_calls, "%u steps", steps);
        cr_assert_float_eq(warning->doubles_in, 10, 0.7, "%u steps", steps);
        cr_assert_float_eq(warning->left, 1280 - steps, 90, "%u steps", steps);
    }
    cr_assert_not_null(warning_for(in_stairs, 60, 0));
    cr_assert_float_eq(warning_for(late, 200, 0.1)->doubles_in, 10, 2);
}

Test(growth, is_not_extrapolated_far_beyond_what_was_seen) {
    cr_assert_null(warning_for(slow, 500, 0));
    cr_assert_not_null(warning_for(slow, 2000, 0));
}

Test(growth, that_is_not_steady_gives_no_warning) {
    double (*const shapes[])(double) = {steady, summing, squaring, levelling, jumping};
    for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
        for (unsigned steps = 51; steps < 600; steps += 29) {
            cr_assert_null(warning_for(shapes[shape], steps, 0.2), "%zu, %u steps", shape, steps);
        }
    }
}
