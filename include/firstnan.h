/* Optional annotations for programs that run under firstnan. For C and C++.
 *
 * There is nothing to link. Each call looks for firstnan once, and does nothing if the program runs
 * without it. None of them waits for the device. */
#ifndef FIRSTNAN_H
#define FIRSTNAN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* what a cudaStream_t and a CUstream point to */

typedef enum {
    FIRSTNAN_F64,
    FIRSTNAN_F32,
    FIRSTNAN_F16,
    FIRSTNAN_BF16,
    FIRSTNAN_E4M3,
    FIRSTNAN_E5M2,
    FIRSTNAN_C32, /* a pair of f32 */
    FIRSTNAN_C64
} firstnan_dtype;

/* Call it at the start of each training step, from one thread. */
static __inline__ void firstnan_step(void);

/* Gives the report a name for some device memory, until that is freed. The name is copied. */
static __inline__ void firstnan_name(const char *name, const void *data, size_t bytes);

/* Checks `count` elements of device memory, after the work that is already on `stream`. */
static __inline__ void firstnan_check(const char *name, const void *data, size_t count,
                                      firstnan_dtype dtype, struct CUstream_st *stream);

/* The rest is the implementation. */

/* libfirstnan.so exports one of these as `firstnan_calls_v1`. */
struct firstnan_calls {
    void (*step)(void);
    void (*name)(const char *name, const void *data, size_t bytes);
    void (*check)(const char *name, const void *data, size_t count, int dtype,
                  struct CUstream_st *stream);
};

/* A weak reference to firstnan itself would be fixed at null in an executable that is not
 * position-independent. These are weak so that a glibc before 2.34 needs no -ldl. */
static void *firstnan_dlsym_(void *, const char *) __attribute__((weakref("dlsym")));
static char *firstnan_dlerror_(void) __attribute__((weakref("dlerror")));

static __inline__ const struct firstnan_calls *firstnan_find_(void) {
    static struct firstnan_calls none;
    static const struct firstnan_calls *known;
    const struct firstnan_calls *calls = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!calls) {
        void *found = firstnan_dlsym_ ? firstnan_dlsym_(NULL, "firstnan_calls_v1") : NULL;
        if (!found && firstnan_dlerror_) {
            firstnan_dlerror_();
        }
        calls = found ? (const struct firstnan_calls *)found : &none;
        __atomic_store_n(&known, calls, __ATOMIC_RELAXED);
    }
    return calls;
}

static __inline__ void firstnan_step(void) {
    const struct firstnan_calls *calls = firstnan_find_();
    if (calls->step) {
        calls->step();
    }
}

static __inline__ void firstnan_name(const char *name, const void *data, size_t bytes) {
    const struct firstnan_calls *calls = firstnan_find_();
    if (calls->name) {
        calls->name(name, data, bytes);
    }
}

static __inline__ void firstnan_check(const char *name, const void *data, size_t count,
                                      firstnan_dtype dtype, struct CUstream_st *stream) {
    const struct firstnan_calls *calls = firstnan_find_();
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    stream = stream ? stream : (struct CUstream_st *)2; /* cudaStreamPerThread */
#endif
    if (calls->check) {
        calls->check(name, data, count, dtype, stream);
    }
}

#ifdef __cplusplus
}
#endif

#endif
