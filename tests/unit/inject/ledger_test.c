// The audit's matching of kernels with hooked calls. Each test is a process, with a fresh ledger.
#include <criterion/criterion.h>
#include <stdlib.h>

#include "inject/audit/ledger.h"

enum {
    OPERATORS = 3,
    THREADS = 3,
    CALLS = 600
};

static Operator operators[OPERATORS];
static Report report = {.operators = {operators, OPERATORS}};

static void add_span(uint32_t thread, uint64_t begin, uint64_t end, size_t owner) {
    ledger_open_span(thread, begin, true);
    ledger_note_owner(thread, owner);
    ledger_close_span(thread, end);
}

static void conclude(void) {
    cr_assert_null(ledger_doubt(ledger_launches()));
    cr_assert(ledger_conclude(&report, true));
}

// The threads' calls overlap in time, and a call may lie within its span or around it.
Test(ledger, any_order_of_records_gives_the_same_answer) {
    unsigned seed = 1;
    uint32_t records[2 * CALLS];
    double seconds[OPERATORS] = {0};
    uint64_t missed = 0;
    for (uint32_t call = 0; call < CALLS; call++) {
        uint64_t time = 100 + call / THREADS * 100;
        size_t owner = rand_r(&seed) % (OPERATORS + 1);
        if (owner < OPERATORS) {
            add_span(call % THREADS, time + 20, time + 60, owner);
        }
        owner < OPERATORS ? (void)(seconds[owner] += call) : (void)missed++;
    }
    for (uint32_t i = 0; i < 2 * CALLS; i++) {
        uint32_t other = rand_r(&seed) % (i + 1);
        records[i] = other < i ? records[other] : i;
        records[other] = i;
    }
    for (uint32_t i = 0; i < 2 * CALLS; i++) {
        uint32_t call = records[i] / 2, margin = rand_r(&seed) % 40;
        uint64_t time = 100 + call / THREADS * 100;
        records[i] % 2 ? ledger_add_kernel(call, "_Z1kPf", call, false)
                       : ledger_add_call(call, call % THREADS, time + margin, time + 80 - margin);
        rand_r(&seed) % 50 ? (void)0 : ledger_match_waiting();
    }
    conclude();
    cr_assert_eq(report.audit.kernels, CALLS);
    cr_assert_str_eq(report.audit.missed.items[0].name, "k");
    cr_assert_eq(report.audit.missed.items[0].launches, missed);
    for (size_t i = 0; i < OPERATORS; i++) {
        cr_assert_eq(operators[i].gpu_seconds, seconds[i]);
    }
}

Test(ledger, a_kernel_waits_for_its_span_to_find_an_owner) {
    ledger_open_span(1, 10, false);
    ledger_add_call(7, 1, 11, 12);
    ledger_add_kernel(7, "gemm", 2, false);
    ledger_add_kernel(7, "firstnan_scan", 4, false);
    ledger_match_waiting();
    ledger_note_owner(1, 2);
    ledger_close_span(1, 20);
    conclude();
    cr_assert(report.audit.kernels == 1 && operators[2].gpu_seconds == 2);
}

Test(ledger, a_late_call_displaces_no_newer_one) {
    const uint32_t newer = 7 + (1 << 19);
    add_span(1, 10, 20, 0);
    add_span(2, 30, 40, 1);
    ledger_add_kernel(7, "old", 1, false);
    ledger_add_call(newer, 2, 31, 32);
    ledger_add_call(7, 1, 11, 12);
    ledger_add_kernel(newer, "new", 2, false);
    conclude();
    cr_assert_eq(report.audit.missed.count, 0);
    cr_assert(operators[0].gpu_seconds == 1 && operators[1].gpu_seconds == 2);
}

Test(ledger, nodes_that_share_a_name_get_no_time) {
    ledger_open_span(1, 10, true);
    ledger_note_node("lone", 0);
    ledger_note_node("twice", 1);
    ledger_note_node("twice", 2);
    ledger_close_span(1, 20);
    ledger_add_call(7, 1, 11, 12);
    ledger_add_kernel(7, "_Z4lonePf", 3, true);
    ledger_add_kernel(7, "twice", 5, true);
    conclude();
    cr_assert(operators[0].gpu_seconds == 3 && !operators[1].gpu_seconds &&
              !operators[2].gpu_seconds);
    cr_assert_eq(report.audit.missed.count, 0);
}

Test(ledger, a_long_run_forgets_old_spans_and_says_when_that_matters) {
    const uint32_t calls = 600000;
    for (uint32_t call = 1; call <= calls; call++) {
        add_span(1, call * UINT64_C(10), call * UINT64_C(10) + 5, 0);
        ledger_add_kernel(call, "k", 1, false);
        ledger_add_call(call, 1, call * UINT64_C(10), call * UINT64_C(10) + 1);
        call % 1000 ? (void)0 : ledger_match_waiting();
    }
    conclude();
    cr_assert(operators[0].gpu_seconds == calls && report.audit.missed.count == 0);
    ledger_add_kernel(1, "late", 1, false);
    cr_assert_not_null(ledger_doubt(0));
}
