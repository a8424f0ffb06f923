// Compiled once for each library, with NVIDIA_EXPORTS naming the output of list-exports and
// UNSUPPORTED_STATUS the library's code for "not supported". Real definitions override these.
#include "tests/sim/common/unsupported.h"

#include "tests/sim/common/support.h"

#include <string.h>

#define NVIDIA_EXPORT(name)                                                                        \
    static int refuse_##name(void) {                                                               \
        sim_complain("%s is not simulated", #name);                                                \
        return UNSUPPORTED_STATUS;                                                                 \
    }                                                                                              \
    EXPORT int name(void) __attribute__((weak, alias("refuse_" #name)));
#include NVIDIA_EXPORTS
#undef NVIDIA_EXPORT

static const struct {
    const char *name;
    int (*refuse)(void);
} exports[] = {
#define NVIDIA_EXPORT(name) {#name, refuse_##name},
#include NVIDIA_EXPORTS
    {NULL, NULL},
};

void *unsupported_find(const char *name) {
    size_t i = 0;
    while (exports[i].name && strcmp(exports[i].name, name) != 0) {
        i++;
    }
    return (void *)exports[i].refuse;
}
