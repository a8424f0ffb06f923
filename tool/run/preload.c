// The library is found relative to this executable, so a build or an installation can be moved.
#include "tool/run/preload.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool/cli/messages.h"

#define LIBRARY "libfirstnan.so"

static char *find_library_near(const char *own_folder) {
    static const char *const places[] = {"../inject", "../lib/firstnan", "../lib"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char *candidate = allocated(text_format("%s/%s/" LIBRARY, own_folder, places[i]));
        char *library = access(candidate, R_OK) == 0 ? realpath(candidate, NULL) : NULL;
        free(candidate);
        if (library) {
            return library;
        }
    }
    print_message("cannot find " LIBRARY " in ../inject, ../lib/firstnan or ../lib, seen from %s",
                  own_folder);
    return NULL;
}

char *preload_find_library(void) {
    char *own_path = realpath("/proc/self/exe", NULL);
    if (!own_path) {
        print_message("cannot find " LIBRARY " without /proc/self/exe: %m");
        return NULL;
    }
    *strrchr(own_path, '/') = '\0';
    char *library = find_library_near(own_path);
    free(own_path);
    return library;
}

// The loader splits LD_PRELOAD at spaces and colons, expands $LIB and the like, and has no quoting.
static bool loader_can_read(const char *path) {
    return strpbrk(path, " :$") == NULL;
}

// The user's preloads stay first, since some must be, such as AddressSanitizer's runtime.
static void append_to_preload(const char *library) {
    const char *users = getenv("LD_PRELOAD");
    char *list =
        allocated(users && *users ? text_format("%s:%s", users, library) : strdup(library));
    if (setenv("LD_PRELOAD", list, true) != 0) {
        exit_out_of_memory();
    }
    free(list);
}

static bool append_through_link(const char *library, const char *scratch_folder) {
    char *link = allocated(text_format("%s/" LIBRARY, scratch_folder));
    bool appended = false;
    if (!loader_can_read(link)) {
        print_message("LD_PRELOAD cannot hold a space, ':' or '$', and both %s and the temporary "
                      "folder have one; move firstnan or change TMPDIR",
                      library);
    } else if (symlink(library, link) != 0) {
        print_message("cannot link %s to %s: %m", link, library);
    } else {
        append_to_preload(link);
        appended = true;
    }
    free(link);
    return appended;
}

bool preload_library(const char *scratch_folder) {
    char *library = preload_find_library();
    if (!library) {
        return false;
    }
    bool appended = true;
    if (loader_can_read(library)) {
        append_to_preload(library);
    } else {
        appended = append_through_link(library, scratch_folder);
    }
    free(library);
    return appended;
}
