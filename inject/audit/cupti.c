// Only the activity API is used. The callback API has one subscriber, which profilers need.
#include <cupti_activity.h>
#include <cupti_version.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "inject/audit/cupti.h"
#include "inject/audit/ledger.h"
#include "inject/system/driver.h"
#include "inject/system/loader.h"

enum {
    OLDEST_MAJOR = 12,
    NEWEST_MAJOR = 13,
    OLDEST_VERSION = 22, // CUDA 12.4's. From 13.0 on they are numbered like the toolkit.
    FIRST_UNKNOWN_VERSION = (NEWEST_MAJOR + 1) * 10000,
    BUFFER_BYTES = 1 << 20
};

// CUPTI 12 gives this version of the record. Later ones add to its end.
typedef CUpti_ActivityKernel9 KernelRecord;

#if CUPTI_API_VERSION >= 130000
#define STAYS(field) (offsetof(KernelRecord, field) == offsetof(CUpti_ActivityKernel10, field))
_Static_assert(STAYS(start) && STAYS(end) && STAYS(correlationId) && STAYS(name) && STAYS(graphId),
               "a field of the kernel's record has moved");
#endif

#define CUPTI_FUNCTIONS(X)                                                                         \
    X(GetVersion)                                                                                  \
    X(GetResultString)                                                                             \
    X(SetThreadIdType)                                                                             \
    X(ActivityRegisterTimestampCallback)                                                           \
    X(ActivityRegisterCallbacks)                                                                   \
    X(ActivityEnable)                                                                              \
    X(ActivityDisable)                                                                             \
    X(ActivityGetNextRecord)                                                                       \
    X(ActivityGetNumDroppedRecords)                                                                \
    X(ActivityFlushAll)

static struct {
#define DECLARE(name) __typeof__(cupti##name) *(name);
    CUPTI_FUNCTIONS(DECLARE)
} cupti;

// The order matters: calls must be recorded before the kernels that they launch are.
static const CUpti_ActivityKind kinds[] = {CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_ACTIVITY_KIND_RUNTIME,
                                           CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};

static atomic_bool has_dropped;

static void *open_version(int major, bool may_load) {
    const char *home = getenv("CUDA_HOME");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "libcupti.so.%d", major);
    void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL | (may_load ? 0 : RTLD_NOLOAD));
    static const char *const folders[] = {"lib64", "lib", "extras/CUPTI/lib64"};
    for (size_t i = 0; may_load && !library && i < sizeof folders / sizeof *folders; i++) {
        snprintf(path, sizeof path, "%s/%s/libcupti.so.%d", home ? home : "/usr/local/cuda",
                 folders[i], major);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    dlerror();
    return library;
}

// Opens the program's own copy of CUPTI if it has one, since two copies would conflict. Otherwise
// it opens the newest that the driver supports.
static void *open_cupti(void) {
    int driver_version = 0;
    if (driver.complete) {
        driver.DriverGetVersion(&driver_version);
    }
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--) {
        library = open_version(major, false);
    }
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--) {
        library = major <= driver_version / 1000 ? open_version(major, true) : NULL;
    }
    return library;
}

static bool find_functions(void *library) {
    bool found = true;
#define FIND(name) found &= (cupti.name = loader_find(library, "cupti" #name)) != NULL;
    CUPTI_FUNCTIONS(FIND)
    return found;
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

// A kernel that was still running has no times.
static void read_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const KernelRecord *kernel = (const KernelRecord *)record;
        bool is_timed = kernel->start != 0 && kernel->end > kernel->start;
        ledger_add_kernel(kernel->correlationId, kernel->name ? kernel->name : "(unnamed)",
                          is_timed ? (double)(kernel->end - kernel->start) * 1e-9 : 0,
                          kernel->graphId != 0);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_DRIVER ||
               record->kind == CUPTI_ACTIVITY_KIND_RUNTIME ||
               record->kind == CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API) {
        const CUpti_ActivityAPI *call = (const CUpti_ActivityAPI *)record;
        ledger_add_call(call->correlationId, call->threadId, call->start, call->end);
    }
}

static void count_dropped(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (cupti.ActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped) {
        has_dropped = true;
    }
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
    (void)size;
    CUpti_Activity *record = NULL;
    CUptiResult status = CUPTI_ERROR_MAX_LIMIT_REACHED;
    while (used > 0 &&
           (status = cupti.ActivityGetNextRecord(buffer, used, &record)) == CUPTI_SUCCESS) {
        read_record(record);
    }
    if (status != CUPTI_ERROR_MAX_LIMIT_REACHED) {
        has_dropped = true; // the records from an incomplete one on are lost
    }
    free(buffer);
    count_dropped(context, stream);
    ledger_match_waiting();
}

static const char *explain(CUptiResult status) {
    static char text[128];
    const char *name = NULL;
    if (status == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
        return "another tool, such as Nsight or cuda-gdb, is using CUPTI";
    }
    cupti.GetResultString(status, &name);
    snprintf(text, sizeof text, "CUPTI failed with %s", name ? name : "an unknown error");
    return text;
}

// With the ledger's own clock, the times of calls and of spans compare exactly.
static CUptiResult enable(void) {
    CUptiResult status = cupti.SetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
    status = status ? status : cupti.ActivityRegisterTimestampCallback(ledger_now);
    status = status ? status : cupti.ActivityRegisterCallbacks(give_buffer, take_buffer);
    size_t tried = 0;
    while (!status && tried < sizeof kinds / sizeof *kinds) {
        status = cupti.ActivityEnable(kinds[tried++]);
    }
    while (status && tried > 1) {
        cupti.ActivityDisable(kinds[--tried - 1]);
    }
    if (!status) {
        cupti.ActivityEnable(CUPTI_ACTIVITY_KIND_INTERNAL_LAUNCH_API); // the driver's own launches
    }
    return status;
}

const char *cupti_attach(void) {
    void *library = open_cupti();
    uint32_t version;
    if (!library) {
        return "no libcupti.so for this driver is on the library path or under $CUDA_HOME";
    }
    if (!find_functions(library) || cupti.GetVersion(&version) != CUPTI_SUCCESS ||
        version < OLDEST_VERSION || version >= FIRST_UNKNOWN_VERSION) {
        return "the CUPTI that was found is not of CUDA 12.4 to 13";
    }
    CUptiResult status = enable();
    return status ? explain(status) : NULL;
}

const char *cupti_flush(void) {
    CUptiResult status = cupti.ActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    if (status) {
        return explain(status);
    }
    count_dropped(NULL, 0);
    return has_dropped ? "CUPTI dropped some records, or had not completed them" : NULL;
}
