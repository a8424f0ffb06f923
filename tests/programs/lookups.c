// Looks symbols up as programs that have nothing to do with CUDA do, and prints what it finds.
#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>

static void look_up(const char *scope, void *handle, const char *symbol) {
    void *found = dlsym(handle, symbol);
    const char *error = dlerror();
    printf("%s %s: %s, %s\n", scope, symbol, found ? "found" : "missing",
           error ? "an error" : "no error");
}

static int count_entries(const char *path) {
    DIR *directory = opendir(path);
    int count = 0;
    while (directory && readdir(directory)) {
        count++;
    }
    if (directory) {
        closedir(directory);
    }
    return count;
}

int main(void) {
    look_up("default", RTLD_DEFAULT, "printf");
    look_up("default", RTLD_DEFAULT, "cuLaunchKernel");
    look_up("default", RTLD_DEFAULT, "cublasSgemm_v2");
    look_up("program", dlopen(NULL, RTLD_NOW), "cuMemAlloc_v2");
    look_up("libm", dlopen("libm.so.6", RTLD_NOW), "cuMemAlloc_v2");
    look_up("libm", dlopen("libm.so.6", RTLD_NOW), "cos");
    // Seen from the program, the next dlsym is the one that it is linked to, whoever defines it.
    printf("RTLD_NEXT keeps its caller: %d\n", dlsym(RTLD_NEXT, "dlsym") == (void *)dlsym);
    printf("threads and files: %d %d\n", count_entries("/proc/self/task"),
           count_entries("/proc/self/fd"));
    return 0;
}
