// cuRAND's pseudo-random generators for the device.
#include "tests/sim/common/launcher.h"
#include "tests/sim/common/support.h"
#include "tests/sim/rand/kernel.h"

#include <curand.h>
#include <stdlib.h>

typedef struct curandGenerator_st {
    cudaStream_t stream;
    uint64_t seed;
    uint64_t offset;
} Generator;

static curandStatus_t check(const Generator *generator) {
    return generator ? CURAND_STATUS_SUCCESS : CURAND_STATUS_NOT_INITIALIZED;
}

EXPORT curandStatus_t curandCreateGenerator(curandGenerator_t *generator, curandRngType_t type) {
    if (type < CURAND_RNG_PSEUDO_DEFAULT || type >= CURAND_RNG_QUASI_DEFAULT) {
        sim_complain("cuRAND's generator type %d is not simulated", type);
        return CURAND_STATUS_TYPE_ERROR;
    }
    if (!generator || link_enter_context() != CUDA_SUCCESS) {
        return CURAND_STATUS_INITIALIZATION_FAILED;
    }
    *generator = sim_alloc(sizeof(Generator));
    return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
    TRY(check(generator));
    free(generator);
    return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
    TRY(check(generator));
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                         unsigned long long seed) {
    TRY(check(generator));
    generator->seed = seed;
    return CURAND_STATUS_SUCCESS;
}

EXPORT curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator,
                                               unsigned long long offset) {
    TRY(check(generator));
    generator->offset = offset;
    return CURAND_STATUS_SUCCESS;
}

static curandStatus_t generate(Generator *generator, Draw draw) {
    TRY(check(generator));
    if (draw.distribution >= DISTRIBUTION_NORMAL && draw.count % 2) {
        return CURAND_STATUS_LENGTH_NOT_MULTIPLE;
    }
    draw.seed = generator->seed;
    draw.offset = generator->offset;
    generator->offset += draw.count;
    return launcher_run(0, &draw, generator->stream) == CUDA_SUCCESS ? CURAND_STATUS_SUCCESS
                                                                     : CURAND_STATUS_LAUNCH_FAILURE;
}

#define DEFINE_PLAIN(name, T, kind)                                                                \
    EXPORT curandStatus_t name(curandGenerator_t generator, T output[], size_t n) {                \
        return generate(generator, (Draw){output, n, sizeof(T), .distribution = (kind)});          \
    }
#define DEFINE_SHAPED(name, T, kind)                                                               \
    EXPORT curandStatus_t name(curandGenerator_t generator, T output[], size_t n, T mean,          \
                               T stddev) {                                                         \
        return generate(generator, (Draw){output, n, sizeof(T), kind, mean, .deviation = stddev}); \
    }

// NOLINTBEGIN(readability-non-const-parameter): the device writes to the output
DEFINE_PLAIN(curandGenerate, unsigned, DISTRIBUTION_BITS)
DEFINE_PLAIN(curandGenerateUniform, float, DISTRIBUTION_UNIFORM)
DEFINE_PLAIN(curandGenerateUniformDouble, double, DISTRIBUTION_UNIFORM)
DEFINE_SHAPED(curandGenerateNormal, float, DISTRIBUTION_NORMAL)
DEFINE_SHAPED(curandGenerateNormalDouble, double, DISTRIBUTION_NORMAL)
DEFINE_SHAPED(curandGenerateLogNormal, float, DISTRIBUTION_LOG_NORMAL)
DEFINE_SHAPED(curandGenerateLogNormalDouble, double, DISTRIBUTION_LOG_NORMAL)
// NOLINTEND(readability-non-const-parameter)
