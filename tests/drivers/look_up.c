// Usage: look_up DRIVER, with a line "NAME VERSION FLAGS" on standard input for each request.
// It prints each line again, with the library and the symbol that cuGetProcAddress answered. It
// never initialises the driver, so it needs no GPU.
#include <cudaTypedefs.h>
#include <dlfcn.h>

#include "tests/programs/support.h"

int main(int argc, char **argv) {
    void *driver = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    CHECK(driver == NULL);
    PFN_cuGetProcAddress_v12000 find = dlsym(driver, "cuGetProcAddress_v2");
    char name[128];
    int version, flags;
    while (scanf("%127s %d %d", name, &version, &flags) == 3) {
        void *function = NULL;
        Dl_info info;
        if (find(name, &function, version, flags, NULL) == CUDA_SUCCESS && function &&
            dladdr(function, &info)) {
            printf("%s %d %d %s %s\n", name, version, flags, basename(info.dli_fname),
                   info.dli_sname ? info.dli_sname : "-");
        }
    }
    return 0;
}
