// A mutex for what every op passes through. An op takes a dozen, and glibc's spends some fifty
// instructions on each. Zeroed, it is free.
#ifndef FIRSTNAN_INJECT_SYSTEM_LOCK_H
#define FIRSTNAN_INJECT_SYSTEM_LOCK_H

#include <stdatomic.h>

enum {
    LOCK_FREE,
    LOCK_HELD,
    LOCK_AWAITED // held, and some thread may be asleep on it
};

typedef struct {
    atomic_int state;
} Lock;

void lock_await(Lock *lock);
void lock_wake(Lock *lock);

static inline void lock_take(Lock *lock) {
    int expected = LOCK_FREE;
    if (!atomic_compare_exchange_strong(&lock->state, &expected, LOCK_HELD)) {
        lock_await(lock);
    }
}

static inline void lock_release(Lock *lock) {
    if (atomic_exchange(&lock->state, LOCK_FREE) == LOCK_AWAITED) {
        lock_wake(lock);
    }
}

#endif
