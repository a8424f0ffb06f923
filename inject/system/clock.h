#ifndef FIRSTNAN_INJECT_SYSTEM_CLOCK_H
#define FIRSTNAN_INJECT_SYSTEM_CLOCK_H

#include <time.h>

static inline double clock_seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void clock_sleep_microseconds(long microseconds) {
    struct timespec length = {0, microseconds * 1000};
    nanosleep(&length, NULL);
}

#endif
