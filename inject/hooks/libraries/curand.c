// cuRAND's host API. It has no call that tells a generator's stream, so the hooks keep track.
// Its few types are spelled out here, since a toolkit need not have its header.

#include "inject/hooks/hook.h"

#include "inject/system/lock.h"

enum {
    STATUS_NOT_INITIALIZED = 101
};

typedef struct {
    const void *handle;
    CUstream stream;
} Generator;

static Lock lock;
static LIST(Generator) generators; // those that write to the device

static const char *curand_error_name(int status) {
    static const struct {
        int status;
        const char *name;
    } names[] = {{STATUS_NOT_INITIALIZED, "CURAND_STATUS_NOT_INITIALIZED"},
                 {102, "CURAND_STATUS_ALLOCATION_FAILED"},
                 {105, "CURAND_STATUS_LENGTH_NOT_MULTIPLE"},
                 {201, "CURAND_STATUS_LAUNCH_FAILURE"},
                 {202, "CURAND_STATUS_PREEXISTING_FAILURE"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (names[i].status == status) {
            return names[i].name;
        }
    }
    return "another cuRAND error";
}

static const Library curand_library = {STATUS_NOT_INITIALIZED, curand_error_name};

static Generator *find(const void *handle) {
    for (size_t i = 0; i < generators.count; i++) {
        if (generators.items[i].handle == handle) {
            return &generators.items[i];
        }
    }
    return NULL;
}

// A NULL handle marks a free entry.
static void replace(const void *handle, Generator replacement) {
    lock_take(&lock);
    Generator *generator = find(handle);
    generator = generator || handle ? generator : LIST_APPEND(&generators);
    if (generator) {
        *generator = replacement;
    }
    lock_release(&lock);
}

// Returns zeros for a generator that writes to the host.
static Generator look_up(const void *handle) {
    lock_take(&lock);
    const Generator *known = find(handle);
    Generator generator = known ? *known : (Generator){0};
    lock_release(&lock);
    return generator;
}

typedef struct {
    double mean, deviation;
} Normal;

static void generated(const Call *call, const void *handle, FloatFormat format, const void *out,
                      size_t count, const Normal *normal) {
    Generator generator = look_up(handle);
    if (generator.handle) {
        Op op;
        op_init(&op, call->hook->name);
        op_add_output(&op, tensor_vector("outputPtr", format, (uintptr_t)out, count));
        if (normal) {
            op_add_number(&op, "mean", normal->mean);
            op_add_number(&op, "stddev", normal->deviation);
        }
        observe_op(&op, call_stream(call, generator.stream));
    }
}

#define CURAND_HOOK(name, params, args, before, after)                                             \
    HOOK(curand_library, int, hook_##name, #name, #name, 0, false, params, args, before, after)

CURAND_HOOK(curandCreateGenerator, (void **handle, int type), (handle, type), NOTHING,
            replace(NULL, (Generator){.handle = *handle}));
CURAND_HOOK(curandDestroyGenerator, (void *handle), (handle), replace(handle, (Generator){0}),
            NOTHING);
CURAND_HOOK(curandSetStream, (void *handle, CUstream stream), (handle, stream), NOTHING,
            replace(handle, (Generator){handle, stream}));

#define GENERATING QUEUEING(look_up(handle).stream)

#define FLOAT_HOOKS(suffix, Real, format)                                                          \
    CURAND_HOOK(curandGenerateUniform##suffix, (void *handle, void *out, size_t count),            \
                (handle, out, count), GENERATING,                                                  \
                OUTERMOST(generated(&call, handle, format, out, count, NULL)));                    \
    CURAND_HOOK(                                                                                   \
        curandGenerateNormal##suffix,                                                              \
        (void *handle, void *out, size_t count, Real mean, Real deviation),                        \
        (handle, out, count, mean, deviation), GENERATING,                                         \
        OUTERMOST(generated(&call, handle, format, out, count, &(Normal){mean, deviation})));      \
    CURAND_HOOK(                                                                                   \
        curandGenerateLogNormal##suffix,                                                           \
        (void *handle, void *out, size_t count, Real mean, Real deviation),                        \
        (handle, out, count, mean, deviation), GENERATING,                                         \
        OUTERMOST(generated(&call, handle, format, out, count, &(Normal){mean, deviation})))

FLOAT_HOOKS(, float, FORMAT_F32);
FLOAT_HOOKS(Double, double, FORMAT_F64);

// These write only integers. Their hooks keep their launches from counting as unchecked ops.
CURAND_HOOK(curandGenerateSeeds, (void *handle), (handle), GENERATING, NOTHING);
CURAND_HOOK(curandGenerate, (void *handle, void *out, size_t count), (handle, out, count),
            GENERATING, NOTHING);
CURAND_HOOK(curandGenerateLongLong, (void *handle, void *out, size_t count), (handle, out, count),
            GENERATING, NOTHING);
CURAND_HOOK(curandGeneratePoisson, (void *handle, void *out, size_t count, double lambda),
            (handle, out, count, lambda), GENERATING, NOTHING);
CURAND_HOOK(curandGeneratePoissonMethod,
            (void *handle, void *out, size_t count, double lambda, int method),
            (handle, out, count, lambda, method), GENERATING, NOTHING);
