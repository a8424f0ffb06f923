// The cuRAND stand-in's distributions and sequences.
#include "tests/unit/simulator/fixture.h"

#include <curand.h>
#include <math.h>

enum {
    COUNT = 20000
};

static curandGenerator_t generator;
static double *numbers;

static void set_up(void) {
    setenv("FIRSTNAN_SIM_PLANT", "curand:4", true);
    device_start();
    OK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    OK(cuMemAllocHost((void **)&numbers, COUNT * sizeof *numbers));
}

TestSuite(curand, .init = set_up);

// To within five standard errors.
static void assert_moments(double (*view)(double), double mean, double deviation) {
    OK(cuCtxSynchronize());
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < COUNT; i++) {
        sum += view(numbers[i]);
        squares += pow(view(numbers[i]) - mean, 2);
    }
    cr_assert_leq(fabs(sum / COUNT - mean), 5 * deviation / sqrt(COUNT));
    cr_assert_leq(fabs(sqrt(squares / COUNT) - deviation), 5 * deviation / sqrt(2 * COUNT));
}

Test(curand, distributions_have_their_moments) {
    OK(curandGenerateUniformDouble(generator, numbers, COUNT));
    assert_moments(fabs, 0.5, sqrt(1.0 / 12));
    OK(curandGenerateNormalDouble(generator, numbers, COUNT, 100, 3));
    assert_moments(fabs, 100, 3);
    OK(curandGenerateLogNormalDouble(generator, numbers, COUNT, -1, 2));
    assert_moments(log, -1, 2);
    GIVES(curandGenerateNormalDouble(generator, numbers, 3, 0, 1),
          CURAND_STATUS_LENGTH_NOT_MULTIPLE);
}

Test(curand, a_sequence_goes_on_can_be_repeated_and_can_be_planted_in) {
    float *draws = (float *)numbers;
    OK(curandGenerateUniform(generator, &draws[0], 1));
    OK(curandGenerateUniform(generator, &draws[1], 1));
    OK(curandSetGeneratorOffset(generator, 0));
    OK(curandGenerateUniform(generator, &draws[2], 1));
    OK(curandGenerateUniform(generator, &draws[3], 1));
    OK(curandSetGeneratorOffset(generator, 0));
    OK(curandSetPseudoRandomGeneratorSeed(generator, 1));
    OK(curandGenerateUniform(generator, &draws[4], 1));
    cr_assert_eq(draws[0], 0);
    OK(cuCtxSynchronize());
    cr_assert(draws[0] != draws[1] && draws[0] == draws[2] && draws[0] != draws[4]);
    cr_assert(isnan(draws[3]));
}
