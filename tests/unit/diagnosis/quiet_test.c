// The tracker's fast path for clean calls, against its full rules.
#include "reports/diagnosis/tracker.h"

#include <stdlib.h>

#include "reports/json/write.h"
#include "tests/unit/diagnosis/recording.h"

// Seven operators pass buffers round. Now and then one goes bad, and it may be cleared again.
static char *report_of_random_run(unsigned seed, bool goes_quietly) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g"};
    static const Method methods[] = {METHOD_PROBE, METHOD_SCAN, METHOD_INFERRED};
    start_recording();
    recording_goes_quietly = goes_quietly;
    cr_assert(memory_name(&tracker.memory, buffer(LOSS), "loss"));
    bool marks_steps = rand_r(&seed) % 2;
    for (int i = 0; i < 40 * 7; i++) {
        if (marks_steps && i % 7 == 0) {
            play_step();
        }
        int fault = rand_r(&seed) % 150;
        RecordedOp op = {.name = names[i % 7],
                         .from = BATCH + (i + 6) % 7,
                         .to = BATCH + i % 7,
                         .makes = fault == 0 ? HAS_NAN : 0,
                         .overflows = fault == 1 ? HAS_POS_INF : 0,
                         .chooses = fault == 2 ? HAS_NEG_INF : 0,
                         .method = methods[i % 7 % 3]};
        op.erases = rand_r(&seed) % 2;
        op.absmax = rand_r(&seed) % 1000;
        play(op);
        if (rand_r(&seed) % 3 == 0) {
            play_allocation(op.to, "again", false);
            hold(op.to, 0);
        }
    }
    return report_to_json(finish());
}

Test(quiet, leaves_the_same_report) {
    for (unsigned seed = 0; seed < 100; seed++) {
        char *slow = report_of_random_run(seed, false);
        cr_assert_eq(recorded_quiet_calls, 0);
        char *quick = report_of_random_run(seed, true);
        cr_assert_gt(recorded_quiet_calls, 0);
        cr_assert_str_eq(quick, slow, "seed %u", seed);
        free(slow);
        free(quick);
    }
}
