// Its arguments are pairs: letters for how to open a plug-in, and its path. The letters are g for
// RTLD_GLOBAL, d for RTLD_DEEPBIND, z for RTLD_LAZY, and c to close it again at once.
#include <dlfcn.h>

#include "tests/programs/support.h"

static void call(void *plugin) {
    void *generator = NULL;
    ((void (*)(void))dlsym(plugin, "plugin_print"))();
    int status = ((int (*)(void **))dlsym(plugin, "plugin_create"))(&generator);
    printf(", jump %ld, status %d\n", (long)generator, status);
}

int main(int argc, char **argv) {
    void *kept[argc];
    int count = 0;
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *how = argv[i];
        void *plugin = dlopen(argv[i + 1], (strchr(how, 'z') ? RTLD_LAZY : RTLD_NOW) |
                                               (strchr(how, 'g') ? RTLD_GLOBAL : 0) |
                                               (strchr(how, 'd') ? RTLD_DEEPBIND : 0));
        CHECK(plugin == NULL);
        call(plugin);
        if (strchr(how, 'c')) {
            CHECK(dlclose(plugin));
        } else {
            kept[count++] = plugin;
        }
    }
    for (int i = 0; i < count; i++) {
        call(kept[i]);
    }
    return 0;
}
