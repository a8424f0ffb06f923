// Loads each library that its arguments name with RTLD_LOCAL, runs its step and unloads it. Only
// the last step divides by zero. BINDING may hold `deep`, `lazy` and `apart`, which is dlmopen.
#include <dlfcn.h>

#include "tests/programs/support.h"

static void *open_plugin(const char *path, const char *binding) {
    int flags = (strstr(binding, "lazy") ? RTLD_LAZY : RTLD_NOW) |
                (strstr(binding, "deep") ? RTLD_DEEPBIND : 0);
    return strstr(binding, "apart") ? dlmopen(LM_ID_NEWLM, path, flags) : dlopen(path, flags);
}

// Only the last plug-in is opened in that way.
int main(int argc, char **argv) {
    const char *binding = getenv("BINDING");
    for (int i = 1; i < argc; i++) {
        void *plugin = open_plugin(argv[i], binding && i == argc - 1 ? binding : "");
        CHECK(plugin == NULL);
        void (*step)(float) = (void (*)(float))dlsym(plugin, "plugin_step");
        CHECK(step == NULL);
        step((float)(argc - 1 - i));
        CHECK(dlclose(plugin));
    }
    return 0;
}
