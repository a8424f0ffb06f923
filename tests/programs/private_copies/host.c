// Its arguments are pairs: letters for how to open a plug-in, and its path. The letters are g for
// RTLD_GLOBAL, d for RTLD_DEEPBIND, z for RTLD_LAZY, c to close it again at once, l to close it
// once all are open, and t to call the previous plug-in from another thread meanwhile.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/programs/support.h"

typedef int Create(void **generator);

static void call(void *plugin) {
    void *generator = NULL;
    ((void (*)(void))dlsym(plugin, "plugin_print"))();
    int status = ((Create *)dlsym(plugin, "plugin_create"))(&generator);
    printf(", jump %ld, status %d\n", (long)generator, status);
}

static void *create_soon(void *create) {
    void *generator;
    usleep(50000);
    CHECK(((Create *)create)(&generator));
    return NULL;
}

static void *open_plugin(const char *how, const char *path) {
    void *plugin = dlopen(path, (strchr(how, 'z') ? RTLD_LAZY : RTLD_NOW) |
                                    (strchr(how, 'g') ? RTLD_GLOBAL : 0) |
                                    (strchr(how, 'd') ? RTLD_DEEPBIND : 0));
    CHECK(plugin == NULL);
    return plugin;
}

static void *open_beside(void *earlier, const char *how, const char *path) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, create_soon, dlsym(earlier, "plugin_create")));
    void *plugin = open_plugin(how, path);
    CHECK(pthread_join(thread, NULL));
    return plugin;
}

int main(int argc, char **argv) {
    void *kept[argc], *leaving[argc];
    int kept_count = 0, leaving_count = 0;
    for (int i = 1; i + 1 < argc; i += 2) {
        const char *how = argv[i];
        void *plugin = strchr(how, 't') && kept_count > 0
                           ? open_beside(kept[kept_count - 1], how, argv[i + 1])
                           : open_plugin(how, argv[i + 1]);
        call(plugin);
        if (strchr(how, 'c')) {
            CHECK(dlclose(plugin));
        } else if (strchr(how, 'l')) {
            leaving[leaving_count++] = plugin;
        } else {
            kept[kept_count++] = plugin;
        }
    }
    for (int i = 0; i < leaving_count; i++) {
        CHECK(dlclose(leaving[i]));
    }
    for (int i = 0; i < kept_count; i++) {
        call(kept[i]);
    }
    return 0;
}
