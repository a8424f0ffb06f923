// A preload that keeps firstnan's reading thread asleep. Every record is then read at the program's
// own waits, and a count of instructions no longer depends on how long the run took.
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static bool is_reader(void) {
    char name[16];
    return pthread_getname_np(pthread_self(), name, sizeof name) == 0 &&
           strcmp(name, "firstnan") == 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
__attribute__((visibility("default"))) int nanosleep(const struct timespec *length,
                                                     struct timespec *left) {
    while (is_reader()) {
        pause();
    }
    return (int)syscall(SYS_nanosleep, length, left);
}
