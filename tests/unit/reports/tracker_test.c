// Origins and victims, on recorded sequences of ops. Buffer n lies at addresses 100n to 100n + 100.
#include "reports/tracker.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum {
    OPERATORS = 6,
    NO_BUFFER = -1
};

static Tracker tracker;
static uint64_t clock_now;

static void set_up(void) {
    tracker.report = report_empty();
    for (int i = 0; i < OPERATORS; i++) {
        cr_assert(LIST_APPEND(&tracker.report.operators));
    }
}

TestSuite(tracker, .init = set_up);

static Extent buffer(int number) {
    uint64_t begin = 100 * (uint64_t)number;
    return number == NO_BUFFER ? (Extent){0} : (Extent){begin, begin + 100};
}

typedef struct {
    size_t op;
    int from, to;
    uint64_t nan, inf;
    uint64_t sequence; // the next, if 0
    Method method;     // scan, if none
    bool loaded_finite;
} Step;

static void run(Step step) {
    InputResult input = {
        .operand = {.name = "in", .dtype = FORMAT_F32, .extent = buffer(step.from)},
        .state = step.loaded_finite ? INPUT_FINITE : INPUT_UNKNOWN};
    OutputResult output = {.operand = {.name = "out",
                                       .dtype = FORMAT_F32,
                                       .is_read = step.method == METHOD_INFERRED,
                                       .extent = buffer(step.to)},
                           .absmax = (double)step.op,
                           .replaced = step.method != METHOD_PROBE,
                           .nan = step.nan,
                           .pos_inf = step.inf,
                           .bad_extent = {buffer(step.to).begin + 40, buffer(step.to).begin + 60}};
    CallResult result = {.operator_index = step.op,
                         .method = step.method ? step.method : METHOD_SCAN,
                         .calls = 1,
                         .bad_calls = step.nan || step.inf,
                         .call = ++tracker.report.operators.items[step.op].calls,
                         .sequence = step.sequence ? step.sequence : ++clock_now,
                         .inputs = &input,
                         .input_count = 1,
                         .outputs = &output,
                         .output_count = 1,
                         .complete = true};
    cr_assert(tracker_add(&tracker, &result));
}

static void transfer(Extent to, Extent from) {
    live_values_transfer(&tracker.live, (Transfer){.to = to, .from = from, .dense = true},
                         ++clock_now);
}

static const Finding *only_finding(void) {
    cr_assert_eq(tracker.report.findings.count, 1);
    return tracker.report.findings.items;
}

Test(tracker, readers_of_a_bad_value_are_its_path) {
    run((Step){.op = 0, .from = 1, .to = 2});
    run((Step){.op = 0, .from = 1, .to = 2, .inf = 1});
    run((Step){.op = 1, .from = 2, .to = 3, .nan = 9});
    run((Step){.op = 2, .from = 3, .to = 4, .nan = 9});
    run((Step){.op = 1, .from = 2, .to = 3, .nan = 9});
    const Finding *finding = only_finding();
    cr_assert(finding->call == 2 && finding->value == VALUE_POS_INF && finding->count == 1);
    cr_assert_eq(finding->path.count, 2);
    cr_assert_eq(finding->path.items[1].operator_index, 2);
    cr_assert_eq(tracker.report.operators.items[1].bad_calls, 2);
}

Test(tracker, repeats_fold_by_operator_and_value) {
    run((Step){.op = 0, .from = 1, .to = 2, .inf = 1});
    run((Step){.op = 0, .from = 1, .to = 2});
    run((Step){.op = 0, .from = 1, .to = 2, .inf = 5});
    cr_assert(only_finding()->count == 2 && only_finding()->last_call == 3);
    cr_assert_eq(only_finding()->output.pos_inf, 1);
    run((Step){.op = 0, .from = 1, .to = 2, .nan = 1, .inf = 1});
    cr_assert_eq(tracker.report.findings.items[1].value, VALUE_NAN);
}

Test(tracker, overwritten_value_excuses_nobody) {
    run((Step){.op = 0, .from = 1, .to = 2, .nan = 1});
    run((Step){.op = 1, .from = 1, .to = 2});
    run((Step){.op = 2, .from = 2, .to = 3, .nan = 1});
    transfer(buffer(3), buffer(NO_BUFFER));
    run((Step){.op = 3, .from = 3, .to = 4, .nan = 1});
    cr_assert_eq(tracker.report.findings.count, 3);
}

Test(tracker, copy_carries_only_the_part_that_it_covers) {
    run((Step){.op = 0, .from = 1, .to = 2, .nan = 1});
    transfer((Extent){350, 450}, buffer(2)); // to 390..410
    transfer((Extent){500, 540}, (Extent){200, 240});
    run((Step){.op = 1, .from = 3, .to = 7, .nan = 1});
    run((Step){.op = 2, .from = 4, .to = 8, .nan = 1});
    cr_assert_eq(only_finding()->path.count, 2);
    run((Step){.op = 3, .from = 5, .to = 9, .nan = 1});
    cr_assert_eq(tracker.report.findings.count, 2);
}

Test(tracker, kernel_in_place_is_a_victim_but_not_of_itself) {
    run((Step){.op = 0, .from = NO_BUFFER, .to = 2, .inf = 1, .method = METHOD_INFERRED});
    run((Step){.op = 0, .from = NO_BUFFER, .to = 2, .inf = 1, .method = METHOD_INFERRED});
    run((Step){.op = 1, .from = NO_BUFFER, .to = 2, .nan = 1, .method = METHOD_INFERRED});
    cr_assert(only_finding()->count == 2 && only_finding()->path.count == 1);
}

Test(tracker, probe_that_loaded_only_finite_values_is_an_origin) {
    run((Step){.op = 0, .from = 1, .to = 2, .nan = 1});
    run((Step){
        .op = 1, .from = 2, .to = 3, .nan = 1, .method = METHOD_PROBE, .loaded_finite = true});
    cr_assert_eq(tracker.report.findings.count, 2);
    cr_assert_eq(tracker.report.findings.items[1].inputs.items[0].state, INPUT_FINITE);
}

Test(tracker, tensor_that_a_probe_rewrote_excuses_nobody) {
    run((Step){.op = 0, .from = 1, .to = 2, .nan = 1});
    run((Step){.op = 1, .from = 1, .to = 2, .method = METHOD_PROBE});
    run((Step){.op = 2, .from = 2, .to = 3, .nan = 1});
    cr_assert_eq(tracker.report.findings.count, 2);
}

// Whatever the order in which streams report, the earliest bad op is never taken for a victim.
Test(tracker, earliest_bad_op_is_first_in_any_order_of_arrival) {
    unsigned seed = 5;
    for (int trial = 0; trial < 500; trial++) {
        report_free(&tracker.report);
        tracker.live.count = 0;
        set_up();
        uint64_t earliest = UINT64_MAX;
        for (uint64_t arrival = 0; arrival < 30; arrival++) {
            Step step = {.op = rand_r(&seed) % OPERATORS,
                         .from = rand_r(&seed) % 4,
                         .to = rand_r(&seed) % 4,
                         .nan = arrival == 0 || rand_r(&seed) % 3 == 0,
                         .sequence = 1 + (arrival * 7 + trial) % 30};
            earliest = step.nan && step.sequence < earliest ? step.sequence : earliest;
            run(step);
        }
        cr_assert_eq(report_first_bad(&tracker.report)->sequence, earliest, "trial %d", trial);
    }
}

Test(tracker, memory_of_live_values_is_bounded) {
    for (int i = 0; i < 2 * LIVE_VALUES_LIMIT; i++) {
        run((Step){.op = 0, .from = NO_BUFFER, .to = i, .nan = 1});
    }
    cr_assert_eq(tracker.live.count, LIVE_VALUES_LIMIT);
    run((Step){.op = 1, .from = 2 * LIVE_VALUES_LIMIT - 1, .to = 0, .nan = 1});
    cr_assert_eq(only_finding()->path.count, 1);
}
