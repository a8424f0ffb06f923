// Makes each number from the seed and its position alone.
#include "tests/sim/rand/kernel.h"

#include "tests/sim/common/launcher.h"
#include "tests/sim/common/support.h"

#include <math.h>
#include <stdlib.h>

static double uniform(uint64_t bits) {
    return (double)((bits >> 11) + 1) * 0x1p-53;
}

static double real_number(const Draw *draw, uint64_t bits) {
    if (draw->distribution == DISTRIBUTION_UNIFORM) {
        return uniform(bits);
    }
    double angle = 2 * M_PI * uniform(sim_random(bits, 0)); // Box and Muller's transform
    double normal = draw->mean + draw->deviation * sqrt(-2 * log(uniform(bits))) * cos(angle);
    return draw->distribution == DISTRIBUTION_NORMAL ? normal : exp(normal);
}

static void run_draw(NativeDevice *device, const void *params) {
    const Draw *draw = params;
    void *numbers = sim_alloc(draw->count * draw->element_bytes);
    for (size_t i = 0; i < draw->count; i++) {
        uint64_t bits = sim_random(draw->seed, draw->offset + i);
        if (draw->distribution == DISTRIBUTION_BITS) {
            ((uint32_t *)numbers)[i] = bits >> 32;
            continue;
        }
        double value = real_number(draw, bits);
        if (device->plant_nan && i == draw->count / 2) {
            value = NAN;
            device->plant_nan = false;
        }
        if (draw->element_bytes == sizeof(float)) {
            ((float *)numbers)[i] = (float)value;
        } else {
            ((double *)numbers)[i] = value;
        }
    }
    device->write(device, (uintptr_t)draw->output, numbers, draw->count * draw->element_bytes,
                  draw->element_bytes);
    free(numbers);
}

static const NativeKernel kernel = {"sim_curand_generate", sizeof(Draw), run_draw};

const NativeCode launcher_code = {NATIVE_MAGIC, &kernel, 1};
