// Loads each library that its arguments name with RTLD_LOCAL, runs its step and unloads it. Only
// the last step divides by zero.
#include <dlfcn.h>

#include "tests/programs/support.h"

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin == NULL);
        void (*step)(float) = (void (*)(float))dlsym(plugin, "plugin_step");
        CHECK(step == NULL);
        step((float)(argc - 1 - i));
        CHECK(dlclose(plugin));
    }
    return 0;
}
