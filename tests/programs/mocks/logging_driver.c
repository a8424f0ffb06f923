// A libcuda.so.1 with no device. It answers every look-up, and prints which library the caller
// ended up with a pointer into. That is as far as NVIDIA's runtime gets without a real driver.
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum {
    ERROR_NO_DEVICE = 100,
    NEWEST_DRIVER = 99000
};

static struct {
    char name[128];
    int version;
    uint64_t flags;
    void **answer;
} last;

// A hook can change an answer only after this library has returned, so each is read at the next
// call.
static void print_last_answer(void) {
    Dl_info info;
    if (last.answer && dladdr(*last.answer, &info)) {
        printf("%s %d %d %s\n", last.name, last.version, (int)last.flags, basename(info.dli_fname));
    }
    last.answer = NULL;
}

static int no_device(void) {
    print_last_answer();
    return ERROR_NO_DEVICE;
}

static int get_version(int *version) {
    print_last_answer();
    *version = NEWEST_DRIVER;
    return 0;
}

int cuInit(unsigned flags) {
    (void)flags;
    return no_device();
}

// From CUDA 13.1 on, the runtime wants this as a symbol before it looks anything up.
int cuDriverGetVersion(int *version) {
    return get_version(version);
}

static int find_with_status(const char *name, void **answer, int version, uint64_t flags,
                            int *status);

static int find(const char *name, void **answer, int version, uint64_t flags) {
    print_last_answer();
    if (strcmp(name, "cuGetProcAddress") == 0) {
        *answer = version >= 12000 ? (void *)find_with_status : (void *)find;
    } else {
        *answer = strcmp(name, "cuDriverGetVersion") == 0 ? (void *)get_version : (void *)no_device;
    }
    snprintf(last.name, sizeof last.name, "%s", name);
    last.version = version;
    last.flags = flags;
    last.answer = answer;
    return 0;
}

static int find_with_status(const char *name, void **answer, int version, uint64_t flags,
                            int *status) {
    if (status) {
        *status = 0;
    }
    return find(name, answer, version, flags);
}

int cuGetProcAddress_v2(const char *name, void **answer, int version, uint64_t flags, int *status) {
    return find_with_status(name, answer, version, flags, status);
}
