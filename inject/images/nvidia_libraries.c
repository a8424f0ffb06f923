// Knows NVIDIA's shared libraries by the start of their file names, which Python wheels keep.
#include "inject/images/image.h"

#include <string.h>

#include "inject/system/call_stack.h"

static const char *const prefixes[] = {
    "libcublas",   "libcuda.so",  "libcudart",  "libcudnn",  "libcudss",
    "libcufft",    "libcufile",   "libcupti",   "libcurand", "libcusolver",
    "libcusparse", "libcutensor", "libnccl",    "libnpp",    "libnvblas",
    "libnvcomp",   "libnvidia-",  "libnvinfer", "libnvjpeg", "libnvshmem",
};

static bool is_nvidias(const char *path) {
    const char *name = basename(path);
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) {
            return true;
        }
    }
    return false;
}

// Not dladdr, which also searches all the symbols of what may be a huge library.
bool image_is_nvidias(const void *address) {
    Stack place = {0};
    bool found =
        call_stack_describe(&(CallStack){.depth = 1, .addresses = {(void *)address}}, &place) &&
        place.items[0].module && is_nvidias(place.items[0].module);
    stack_free(&place);
    return found;
}
