#include "inject/system/lock.h"

#include <linux/futex.h>
#include <stddef.h>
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
