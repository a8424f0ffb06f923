// A plug-in that prints which copy of library.c it reaches, by every way to call it.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int curandCreateGenerator(void **generator, int type);
int cublasSscal_v2(void *handle, int count, const float *factor, float *vector, int stride);
__attribute__((weak)) int ncclGroupStart(void);

typedef __typeof__(curandCreateGenerator) Create;
typedef __typeof__(cublasSscal_v2) Scale;

static void *early;

__attribute__((constructor)) static void create_early(void) {
    if (getenv("SLOW_START")) {
        usleep(200000);
    }
    curandCreateGenerator(&early, 0);
}

// A look-up must not start this library again.
__attribute__((destructor)) static void look_up_late(void) {
    void *before = early;
    early = NULL;
    if (!dlsym(RTLD_DEFAULT, "cuInit") && early) {
        printf("the constructor ran again after copy %ld\n", (long)before);
    }
}

// This call is a jump, so its return address is in the host.
int plugin_create(void **generator) {
    return curandCreateGenerator(generator, 0);
}

void plugin_print(void) {
    static Scale *volatile table[] = {cublasSscal_v2};
    float direct = 0, from_table = 0;
    void *looked_up = NULL;
    int statuses = cublasSscal_v2(NULL, 0, &direct, &direct, 1);
    statuses += table[0](NULL, 0, &direct, &from_table, 1);
    statuses += ((Create *)dlsym(RTLD_DEFAULT, "curandCreateGenerator"))(&looked_up, 0);
    printf("early %ld, direct %g, table %g, dlsym %ld, statuses %d, NCCL %s", (long)early, direct,
           from_table, (long)looked_up, statuses, ncclGroupStart ? "present" : "absent");
}
