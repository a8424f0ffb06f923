// Uses firstnan.h from C, and links nothing for it. It is built as an executable at a fixed
// address, and as a library. The executable marks two steps, and has the library mark a third.
#include "include/firstnan.h"

#ifdef AS_LIBRARY

void mark_step(void) {
    firstnan_step();
}

#else

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include "tests/programs/support.h"

int main(int argc, char **argv) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW | RTLD_LOCAL);
    CHECK(!library);
    void (*marks[])(void) = {firstnan_step, firstnan_step, dlsym(library, "mark_step")};
    void *values;
    CHECK(cudaMalloc(&values, sizeof(double)));
    CHECK(cudaMemset(values, 0, sizeof(double)));
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        marks[i]();
        CHECK(dlerror() != NULL);
        firstnan_check("values", values, 1, FIRSTNAN_F64, NULL);
    }
    return EXIT_SUCCESS;
}

#endif
