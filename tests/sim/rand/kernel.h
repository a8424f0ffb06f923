// cuRAND's one native kernel. Its numbers are well distributed, but are not NVIDIA's sequences.
#ifndef FIRSTNAN_SIM_RAND_KERNEL_H
#define FIRSTNAN_SIM_RAND_KERNEL_H

#include <stddef.h>
#include <stdint.h>

typedef enum {
    DISTRIBUTION_BITS,
    DISTRIBUTION_UNIFORM, // above 0, and up to 1
    DISTRIBUTION_NORMAL,
    DISTRIBUTION_LOG_NORMAL
} Distribution;

typedef struct {
    void *output;
    size_t count;
    size_t element_bytes;
    Distribution distribution;
    double mean, deviation;
    uint64_t seed;
    uint64_t offset; // of the first number in the seed's sequence
} Draw;

#endif
