// The lock lets one thread in at a time, and wakes those that sleep on it.
#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "inject/system/lock.h"

enum {
    THREADS = 16,
    ROUNDS = 2000
};

TestSuite(lock, .init = cr_redirect_stderr);

static Lock lock;
static int count;

// Yielding while it holds the lock sends the others to sleep.
static void *add(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        lock_take(&lock);
        int seen = count;
        if (round % 16 == 0) {
            sched_yield();
        }
        count = seen + 1;
        lock_release(&lock);
    }
    return unused;
}

Test(lock, loses_no_update_and_no_thread, .timeout = 60) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        cr_assert_eq(pthread_create(&threads[i], NULL, add, NULL), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    cr_assert_eq(count, THREADS * ROUNDS);
}

Test(lock, ranks_may_be_taken_in_order_and_again_once_released) {
    for (int round = 0; round < 2; round++) {
        for (LockRank rank = LOCK_FAILURE; rank <= LOCK_LEDGER; rank++) {
            lock_order_enter(rank);
        }
        for (LockRank rank = LOCK_FAILURE; rank <= LOCK_LEDGER; rank++) {
            lock_order_leave(rank);
        }
    }
    cr_assert_stderr_eq_str("");
}

Test(lock, an_earlier_rank_under_a_later_one_aborts, .signal = SIGABRT) {
    lock_order_enter(LOCK_RECORDER);
    lock_order_enter(LOCK_PENDING);
}

Test(lock, one_tables_lock_under_anothers_aborts, .signal = SIGABRT) {
    lock_order_enter(LOCK_OF_A_TABLE);
    lock_order_enter(LOCK_OF_A_TABLE);
}
