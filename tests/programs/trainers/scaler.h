// The rule of dynamic loss scaling, which the host, the device and the plan all follow.
#ifndef FIRSTNAN_TESTS_PROGRAMS_TRAINERS_SCALER_H
#define FIRSTNAN_TESTS_PROGRAMS_TRAINERS_SCALER_H

#include <math.h>

constexpr float LEAST_SCALE = 1;

struct ScalePolicy {
    int patience;        // the overflows that it takes to halve the scale
    int growth_interval; // the updates in a row that double it
};

struct Streaks {
    int overflows, updates;
};

static __host__ __device__ float next_scale(float scale, bool overflowed, ScalePolicy policy,
                                            Streaks &streaks) {
    if (overflowed) {
        streaks = {(streaks.overflows + 1) % policy.patience, 0};
        return streaks.overflows ? scale : fmaxf(scale / 2, LEAST_SCALE);
    }
    streaks.updates = (streaks.updates + 1) % policy.growth_interval;
    return streaks.updates ? scale : scale * 2;
}

#endif
