#include "inject/system/lock.h"

#include <linux/futex.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// Whoever has slept takes it as awaited, since others may still be asleep.
void lock_await(Lock *lock) {
    while (atomic_exchange(&lock->state, LOCK_AWAITED) != LOCK_FREE) {
        syscall(SYS_futex, &lock->state, FUTEX_WAIT_PRIVATE, LOCK_AWAITED, NULL);
    }
}

void lock_wake(Lock *lock) {
    syscall(SYS_futex, &lock->state, FUTEX_WAKE_PRIVATE, 1);
}

static _Thread_local unsigned held_ranks;

static unsigned bit_of(LockRank rank) {
    return 1U << (rank - LOCK_FAILURE);
}

void lock_order_enter(LockRank rank) {
    if (held_ranks >= bit_of(rank)) {
        fprintf(stderr, "firstnan: a lock of rank %d is taken while those of %#x are held\n", rank,
                held_ranks);
        abort();
    }
    held_ranks |= bit_of(rank);
}

void lock_order_leave(LockRank rank) {
    held_ranks &= ~bit_of(rank);
}
