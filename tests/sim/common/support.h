// What every simulated library needs: a voice on standard error, and memory that never fails.
#ifndef FIRSTNAN_SIM_COMMON_SUPPORT_H
#define FIRSTNAN_SIM_COMMON_SUPPORT_H

#include "base/list.h"

#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define UNUSED __attribute__((unused))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define LIST_PUSH(list, item) (*(__typeof__((list)->items))sim_must(LIST_APPEND(list)) = (item))

// Returns at once with the status of a call that failed. Success is 0 in all of CUDA's APIs.
#define TRY(call)                                                                                  \
    do {                                                                                           \
        __typeof__(call) tried = (call);                                                           \
        if (tried != 0) {                                                                          \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

void sim_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

// These end the process when the simulator's own memory runs out.
void *sim_must(void *allocation) __attribute__((returns_nonnull));
void *sim_alloc(size_t size) __attribute__((returns_nonnull)); // zeroed
void *sim_clone(const void *bytes, size_t size) __attribute__((returns_nonnull));
char *sim_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

// The number at this position in a seed's sequence.
uint64_t sim_random(uint64_t seed, uint64_t position);

static inline uint64_t round_up(uint64_t value, uint64_t step) {
    return (value + step - 1) / step * step;
}

#endif
