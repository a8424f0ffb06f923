#include "inject/dump/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum {
    LONGEST_NAME = 100
};

// A name may be long and hold any character, so it is shortened and made safe.
static void add_name(Text *path, const char *name) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    for (size_t i = 0; name[i] && i < LONGEST_NAME; i++) {
        text_add_bytes(path, strchr(plain, name[i]) ? name + i : "_", 1);
    }
}

static bool make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

static bool make_file(const char *path) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file >= 0 && close(file) == 0;
}

// Tries numbered names until one is free. Other processes may be doing the same.
static char *make_anew(Text *start, const char *ending, bool (*make)(const char *path)) {
    char *stem = text_finish(start);
    char *path = stem ? text_format("%s%s", stem, ending) : NULL;
    for (unsigned number = 2; path && !make(path); number++) {
        bool is_taken = errno == EEXIST;
        free(path);
        path = is_taken ? text_format("%s-%u%s", stem, number, ending) : NULL;
    }
    free(stem);
    return path;
}

char *dump_folder_make(const char *parent, const char *op, uint64_t call) {
    if (!make_folder(parent) && errno != EEXIST) {
        return NULL;
    }
    Text path = {0};
    text_printf(&path, "%s/", parent);
    add_name(&path, op);
    text_printf(&path, ".%" PRIu64, call);
    return make_anew(&path, "", make_folder);
}

char *dump_folder_add(const char *folder, const char *side, const char *operand) {
    Text path = {0};
    text_printf(&path, "%s/%s.", folder, side);
    add_name(&path, operand);
    return make_anew(&path, ".npy", make_file);
}
