// CUPTI's activity records of kernels and API calls. It promises no more than NVIDIA's header does:
// records come late, a kernel's before or after its call's, and names last as long as their buffer.
#include "tests/sim/common/support.h"
#include "tests/sim/common/trace.h"

#include <cupti_activity.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#if CUPTI_API_VERSION >= 130000
typedef CUpti_ActivityKernel10 KernelRecord;
#else
typedef CUpti_ActivityKernel9 KernelRecord;
#endif

enum {
    ALIGNMENT = 8
};

// A buffer is returned when it has `most` records, however large it is.
typedef struct {
    size_t record_bytes, most;
    uint8_t *bytes;
    size_t size, count;
} Buffer;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Buffer kernels = {sizeof(KernelRecord), .most = 5};
static Buffer calls = {sizeof(CUpti_ActivityAPI), .most = 61};
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static CUpti_TimestampCallbackFunc timestamp;
static CUpti_ActivityThreadIdType thread_id_type;
static uint64_t enabled_kinds;
static size_t lost;
static _Thread_local uint64_t call_start;

static bool is_set_to(const char *value) {
    const char *setting = getenv("FIRSTNAN_SIM_CUPTI");
    return setting && strcmp(setting, value) == 0;
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return timestamp ? timestamp() : time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void deliver(Buffer *buffer) {
    LIST(char *) names = {0};
    for (size_t i = 0; buffer == &kernels && i < buffer->count; i++) {
        LIST_PUSH(&names, (char *)((KernelRecord *)buffer->bytes)[i].name);
    }
    if (buffer->bytes) {
        complete(NULL, 0, buffer->bytes, buffer->size, buffer->count * buffer->record_bytes);
    }
    buffer->bytes = NULL;
    buffer->count = 0;
    for (size_t i = 0; i < names.count; i++) {
        free(names.items[i]);
    }
    free(names.items);
}

static bool append(Buffer *buffer, const void *record) {
    if (!buffer->bytes) {
        request(&buffer->bytes, &buffer->size, &(size_t){0});
    }
    if (!buffer->bytes || (uintptr_t)buffer->bytes % ALIGNMENT || is_set_to("drops") ||
        (buffer->count + 1) * buffer->record_bytes > buffer->size) {
        lost++;
        return false;
    }
    memcpy(buffer->bytes + buffer->count++ * buffer->record_bytes, record, buffer->record_bytes);
    if (buffer->count == buffer->most) {
        deliver(buffer);
    }
    return true;
}

// False if the record goes nowhere.
static bool add(Buffer *buffer, CUpti_ActivityKind kind, const void *record) {
    pthread_mutex_lock(&lock);
    bool is_added = request && (enabled_kinds >> kind & 1) && append(buffer, record);
    pthread_mutex_unlock(&lock);
    return is_added;
}

static void begin_call(void) {
    call_start = now();
}

static void end_call(uint32_t correlation, bool is_runtime) {
    bool is_system = thread_id_type == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM;
    CUpti_ActivityAPI record = {
        .kind = is_runtime ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER,
        .start = call_start,
        .end = now(),
        .threadId = is_system ? (uint32_t)gettid() : (uint32_t)pthread_self(),
        .correlationId = correlation};
    add(&calls, record.kind, &record);
}

static void kernel_ran(uint32_t correlation, const char *name, bool is_node, uint64_t nanoseconds) {
    char *copy = sim_clone(name, strlen(name) + 1);
    KernelRecord record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                           .end = now(),
                           .correlationId = correlation,
                           .name = copy,
                           .graphId = is_node};
    record.start = record.end - nanoseconds;
    if (!add(&kernels, record.kind, &record)) {
        free(copy);
    }
} // NOLINT(clang-analyzer-unix.Malloc): the buffer has the copy

static CUptiResult refuse(const char *why) {
    sim_complain("CUPTI: %s", why);
    return CUPTI_ERROR_INVALID_OPERATION;
}

EXPORT CUptiResult cuptiGetVersion(uint32_t *version) {
    *version = CUPTI_API_VERSION;
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiGetResultString(CUptiResult result, const char **str) {
    *str = result == CUPTI_ERROR_INVALID_OPERATION ? "CUPTI_ERROR_INVALID_OPERATION" : NULL;
    return *str ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

EXPORT CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
    if (enabled_kinds) {
        return refuse("the type of thread IDs must not change during a session");
    }
    thread_id_type = type;
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult
cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc funcTimestamp) {
    if (enabled_kinds) {
        return refuse("a clock must be registered before any activity is enabled");
    }
    timestamp = funcTimestamp;
    return CUPTI_SUCCESS;
}

// There is one pair for the process, and the latest replaces any other.
EXPORT CUptiResult
cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                               CUpti_BuffersCallbackCompleteFunc funcBufferCompleted) {
    if (!funcBufferRequested || !funcBufferCompleted) {
        return CUPTI_ERROR_INVALID_PARAMETER;
    }
    pthread_mutex_lock(&lock);
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    static const Tracer tracer = {begin_call, end_call, kernel_ran};
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    __typeof__(sim_trace_listen) *listen = driver ? dlsym(driver, "sim_trace_listen") : NULL;
    if (!listen) {
        return CUPTI_ERROR_NOT_INITIALIZED;
    }
    if (is_set_to("taken")) {
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    }
    if (kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && kind != CUPTI_ACTIVITY_KIND_DRIVER &&
        kind != CUPTI_ACTIVITY_KIND_RUNTIME && kind != CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API) {
        return refuse("this kind of activity is not simulated");
    }
    pthread_mutex_lock(&lock);
    enabled_kinds |= UINT64_C(1) << kind;
    pthread_mutex_unlock(&lock);
    listen(&tracer);
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
    pthread_mutex_lock(&lock);
    enabled_kinds &= kind < 64 ? ~(UINT64_C(1) << kind) : UINT64_MAX;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): as the header has it
EXPORT CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                              CUpti_Activity **record) {
    uint8_t *next = buffer;
    if (*record) {
        bool is_kernel = (*record)->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        next = (uint8_t *)*record + (is_kernel ? &kernels : &calls)->record_bytes;
    }
    if (next >= buffer + validBufferSizeBytes) {
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    }
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

EXPORT CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context UNUSED,
                                                     uint32_t streamId UNUSED, size_t *dropped) {
    pthread_mutex_lock(&lock);
    *dropped = lost;
    lost = 0;
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

// It waits for nothing, so a kernel that has not run has no record.
EXPORT CUptiResult cuptiActivityFlushAll(uint32_t flag UNUSED) {
    if (!complete) {
        return refuse("a flush needs callbacks");
    }
    pthread_mutex_lock(&lock);
    deliver(&kernels);
    deliver(&calls);
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}
