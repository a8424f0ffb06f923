// Trust is judged on open descriptors, so nothing can be swapped between the check and the use.
#include "inject/images/cache_folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "base/text.h"

typedef struct {
    char name[CACHE_NAME_BYTES];
    struct timespec used;
    uint64_t size;
} CacheFile;

typedef LIST(CacheFile) CacheFiles;

static int open_trusted(int parent, const char *name, int flags, struct stat *status) {
    int descriptor = openat(parent, name, flags | O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        return -1;
    }
    if (fstat(descriptor, status) == 0 && status->st_uid == geteuid() &&
        !(status->st_mode & (S_IWGRP | S_IWOTH)) &&
        (flags & O_DIRECTORY || S_ISREG(status->st_mode))) {
        return descriptor;
    }
    close(descriptor);
    return -1;
}

static int open_folder(const char *path) {
    struct stat status;
    return open_trusted(AT_FDCWD, path, O_DIRECTORY, &status);
}

// The XDG specification says to ignore a relative path.
static char *default_folder(void) {
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    if (caches && caches[0] == '/') {
        return text_format("%s/firstnan", caches);
    }
    const char *home = secure_getenv("HOME");
    return home && home[0] == '/' ? text_format("%s/.cache/firstnan", home) : NULL;
}

// A failure shows when the folder is opened.
static void create_with_parents(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

char *cache_folder_prepare(const char *setting) {
    if (setting && strcmp(setting, "off") == 0) {
        return NULL;
    }
    char *path = setting && setting[0] ? strdup(setting) : default_folder();
    if (!path) {
        return NULL;
    }
    create_with_parents(path);
    char *absolute = realpath(path, NULL);
    free(path);
    int descriptor = absolute ? open_folder(absolute) : -1;
    if (descriptor < 0) {
        free(absolute);
        return NULL;
    }
    close(descriptor);
    return absolute;
}

int cache_folder_open_shard(const char *folder, unsigned shard, bool create) {
    int parent = open_folder(folder);
    if (parent < 0) {
        return -1;
    }
    char name[CACHE_NAME_BYTES];
    snprintf(name, sizeof name, "%02x", shard);
    if (create) {
        mkdirat(parent, name, S_IRWXU);
    }
    struct stat status;
    int descriptor = open_trusted(parent, name, O_DIRECTORY | O_NOFOLLOW, &status);
    close(parent);
    return descriptor;
}

int cache_folder_open_file(int shard, const char *name, struct stat *status) {
    return open_trusted(shard, name, O_NOFOLLOW | O_NONBLOCK, status);
}

// Temporary files are listed too, so that those left by a killed process are removed in time.
static uint64_t list_files(DIR *folder, CacheFiles *files) {
    uint64_t total = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        size_t length = strlen(entry->d_name);
        struct stat status;
        if (strncmp(entry->d_name, CACHE_FILE_PREFIX, strlen(CACHE_FILE_PREFIX)) != 0 ||
            length >= CACHE_NAME_BYTES ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
            continue;
        }
        CacheFile *file = LIST_APPEND(files);
        if (!file) {
            break;
        }
        memcpy(file->name, entry->d_name, length);
        file->used = status.st_mtim;
        file->size = status.st_size;
        total += file->size;
    }
    return total;
}

static int oldest_first(const void *left, const void *right) {
    struct timespec a = ((const CacheFile *)left)->used;
    struct timespec b = ((const CacheFile *)right)->used;
    if (a.tv_sec != b.tv_sec) {
        return a.tv_sec < b.tv_sec ? -1 : 1;
    }
    return (a.tv_nsec > b.tv_nsec) - (a.tv_nsec < b.tv_nsec);
}

static void trim(DIR *folder, uint64_t max_bytes, const char *kept) {
    CacheFiles files = {0};
    uint64_t total = list_files(folder, &files);
    if (files.items && total > max_bytes) {
        qsort(files.items, files.count, sizeof *files.items, oldest_first);
        for (size_t i = 0; i < files.count && total > max_bytes; i++) {
            if (strcmp(files.items[i].name, kept) != 0) {
                unlinkat(dirfd(folder), files.items[i].name, 0); // another rank may be quicker
                total -= files.items[i].size;
            }
        }
    }
    free(files.items);
}

void cache_folder_trim(int shard, uint64_t max_bytes, const char *kept) {
    int descriptor = openat(shard, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return;
    }
    DIR *folder = fdopendir(descriptor);
    if (!folder) {
        close(descriptor);
        return;
    }
    trim(folder, max_bytes, kept);
    closedir(folder);
}
