// KEPT_REPORTS exists only between the first and the last test of a whole run.
#include "tests/schema/keep.h"

#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_as_report(int file) {
    static const char opening[] = "{\n  \"format\": 1,\n  \"firstnan_version\"";
    char start[sizeof opening] = {0};
    return pread(file, start, sizeof start - 1, 0) > 0 && strcmp(start, opening) == 0;
}

static void copy_into_folder(int file, const char *path) {
    char name[] = KEPT_REPORTS "/XXXXXX";
    int copy = mkostemp(name, O_CLOEXEC);
    // The first line says where it came from.
    if (copy < 0 || dprintf(copy, "%s\n", path) < 0 || sendfile(copy, file, NULL, INT_MAX) < 0) {
        err(EXIT_FAILURE, "cannot keep %s in " KEPT_REPORTS, path);
    }
    close(copy);
}

void keep_for_schema(const char *path) {
    struct stat status;
    // A killed process may leave a temporary file half written.
    if (access(KEPT_REPORTS, W_OK) != 0 || fnmatch("*.json", path, 0) != 0 ||
        lstat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return;
    }
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    if (starts_as_report(file)) {
        copy_into_folder(file, path);
    }
    close(file);
}
