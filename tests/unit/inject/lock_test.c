// The lock lets one thread in at a time, and wakes those that sleep on it.
#include <criterion/criterion.h>
#include <pthread.h>
#include <sched.h>

#include "inject/system/lock.h"

enum {
    THREADS = 16,
    ROUNDS = 2000
};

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
