// The lock is on the file itself, and each new version is locked before it takes the old one's
// place. So nothing is left behind by a process that is killed.
#include "reports/delivery/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "reports/delivery/launcher.h"
#include "reports/delivery/output_path.h"

// A mapping holds the lock, and not a descriptor: the program might close a descriptor that it does
// not know, and its children would inherit it. On a file system without locks, this succeeds.
static bool take_lock(int file, FileLock *lock) {
    struct stat status;
    if ((flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        fstat(file, &status) != 0) {
        return false;
    }
    void *mapping = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, file, 0);
    *lock = (FileLock){mapping == MAP_FAILED ? NULL : mapping, status.st_dev, status.st_ino};
    if (lock->mapping) {
        madvise(mapping, 1, MADV_DONTFORK);
    }
    return true;
}

static void drop_lock(FileLock *lock) {
    if (lock->mapping) {
        munmap(lock->mapping, 1);
    }
    *lock = (FileLock){0};
}

static bool holds_path(const OutputFile *output) {
    struct stat status;
    return stat(output->path, &status) == 0 && status.st_dev == output->lock.device &&
           status.st_ino == output->lock.inode;
}

// Returns false with EBUSY if another process holds the file, or has just replaced it.
static bool lock_path(OutputFile *output, int flags) {
    drop_lock(&output->lock);
    bool is_new = access(output->path, F_OK) != 0;
    int file = open(output->path, O_RDWR | O_CREAT | O_CLOEXEC | flags, DEFFILEMODE);
    if (file < 0) {
        return false;
    }
    bool is_taken = take_lock(file, &output->lock) && holds_path(output);
    close(file);
    output->is_new = is_new && is_taken;
    output->is_written = false;
    errno = EBUSY;
    return is_taken;
}

// Moves the output to a name that no file has, since an existing file may be another job's only
// report.
static bool move_aside(OutputFile *output, const char *reason) {
    char *named = output->path;
    for (unsigned number = 2; (output->path = output_path_with_number(named, '-', number));
         number++) {
        if (lock_path(output, O_EXCL)) {
            output->tell("%s %s, so this run's %s goes to %s", named, reason,
                         output_kind_name(output->kind), output->path);
            free(named);
            return true;
        }
        bool is_taken = errno == EEXIST || errno == EBUSY;
        free(output->path);
        if (!is_taken) {
            break;
        }
    }
    output->path = named;
    return false;
}

bool output_file_is_another_ranks(const char *path) {
    Rank named = output_path_rank(path), own = launcher_placement().rank;
    bool is_anothers = named.is_known && !(own.is_known && own.number == named.number);
    FILE *file = is_anothers && !file_is_stream(path) ? fopen(path, "re") : NULL;
    if (!file) {
        return false;
    }
    char alone[32];
    snprintf(alone, sizeof alone, "\"present\": [%u]}", named.number);
    char line[256];
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file)) {
        is_found = strstr(line, "\"ranks\": {") && strstr(line, alone) &&
                   !strstr(line, "\"world_size\": 1,");
    }
    fclose(file);
    return is_found;
}

// The program may write a file of its own at the path, or remove it, so each write looks again.
bool output_file_claim(OutputFile *output) {
    if (file_is_stream(output->path)) {
        return true;
    }
    const char *reason = output_kind_objection(output->kind, output->path);
    if (!reason && (holds_path(output) || lock_path(output, 0))) {
        return true;
    }
    if (!reason && errno != EBUSY) {
        return false;
    }
    errno = EBUSY;
    return output->tell && move_aside(output, reason ? reason : "is in use by another firstnan");
}

static void lock_new_version(int file, void *lock) {
    take_lock(file, lock);
}

static bool replace(OutputFile *output, const char *text) {
    FileLock next = {0};
    errno = ENOMEM;
    bool is_replaced = text && file_replace_after(output->path, text, lock_new_version, &next);
    int error = errno;
    drop_lock(is_replaced ? &output->lock : &next);
    if (is_replaced) {
        output->lock = next;
    }
    errno = error;
    return is_replaced;
}

// Replacing the file leaves its other hard links intact. That needs a free inode, so the file is
// truncated if it fails.
static bool empty_earlier_output(OutputFile *output) {
    int error = errno;
    bool is_emptied = !output->is_written && !file_is_stream(output->path) &&
                      (replace(output, "") || truncate(output->path, 0) == 0);
    errno = error;
    return is_emptied;
}

bool output_file_write(OutputFile *output, const char *text) {
    if (!output_file_claim(output)) {
        return false;
    }
    if (replace(output, text) || (empty_earlier_output(output) && replace(output, text))) {
        output->is_written = true;
        return true;
    }
    if (output->is_new && !output->is_written) {
        output_file_release(output);
    }
    return false;
}

void output_file_release(OutputFile *output) {
    int error = errno;
    bool is_unused = output->is_new && !output->is_written && holds_path(output);
    char *file = is_unused ? realpath(output->path, NULL) : NULL; // a link to it stays
    if (file) {
        unlink(file);
    }
    free(file);
    drop_lock(&output->lock);
    errno = error;
}
