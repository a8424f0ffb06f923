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
#include "base/text_file.h"
#include "reports/delivery/launcher.h"
#include "reports/delivery/output_path.h"

enum {
    MAX_MEBIBYTES = 1 << 14,
    TAKEOVERS = 3,
    WRITE_MICROSECONDS = 500000 // that another run is given to finish a write
};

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

static bool is_at(const FileLock *lock, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == lock->device &&
           status.st_ino == lock->inode;
}

static bool holds_path(const OutputFile *output) {
    return is_at(&output->lock, output->path);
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

static const char *first_path(const OutputFile *output) {
    return output->asked_for ? output->asked_for : output->path;
}

// The output becomes the owner of `path`.
static void move_to(OutputFile *output, char *path, const char *reason) {
    output->tell("%s %s, so this run's %s goes to %s", output->path, reason,
                 output_kind_name(output->kind), path);
    if (output->asked_for) {
        free(output->path);
    } else {
        output->asked_for = output->path;
    }
    output->path = path;
}

// Claims a name that no file has, since an existing file may be another job's only report.
static bool claim_beside(OutputFile *spare, const char *path) {
    for (unsigned number = 2; (spare->path = output_path_beside(path, number)); number++) {
        if (lock_path(spare, O_EXCL)) {
            return true;
        }
        bool is_taken = errno == EEXIST || errno == EBUSY;
        free(spare->path);
        if (!is_taken) {
            break;
        }
    }
    return false;
}

static bool move_aside(OutputFile *output, const char *reason) {
    OutputFile spare = {0};
    if (!claim_beside(&spare, first_path(output))) {
        return false;
    }
    move_to(output, spare.path, reason);
    drop_lock(&output->lock);
    output->lock = spare.lock;
    output->is_new = spare.is_new;
    output->is_written = false;
    return true;
}

// Finds the file again if a run with a worse verdict has renamed it.
static void follow_file(OutputFile *output) {
    if (!output->tell || !output->lock.inode || holds_path(output)) {
        return;
    }
    char *path;
    for (unsigned number = 2;
         (path = output_path_beside(first_path(output), number)) && access(path, F_OK) == 0;
         number++) {
        if (is_at(&output->lock, path)) {
            move_to(output, path, "was taken by a run that is not clean");
            return;
        }
        free(path);
    }
    free(path);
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
    follow_file(output);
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

static bool is_in_use(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_locked = file >= 0 && flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (file >= 0) {
        close(file);
    }
    return is_locked;
}

// A run that is still going may yet end clean. If it ends worse, it takes the path back.
static bool outweighs_first_path(const OutputFile *output) {
    Verdict own = output_kind_verdict(output->kind, output->path);
    if (own == VERDICT_CLEAN || output_kind_objection(output->kind, output->asked_for)) {
        return false;
    }
    Verdict other = output_kind_verdict(output->kind, output->asked_for);
    return (other != own && other != VERDICT_BAD) || is_in_use(output->asked_for);
}

// The other run's file is renamed, which keeps its lock, so that run can find it again.
static bool take_first_path(const OutputFile *output) {
    char file[PATH_MAX];
    OutputFile spare = {0};
    const char *path = output->asked_for, *kind = output_kind_name(output->kind);
    if (!file_follow_links(path, file) || !claim_beside(&spare, path)) {
        return false;
    }
    bool is_moved = rename(file, spare.path) == 0;
    bool is_free = is_moved || errno == ENOENT;
    if (is_moved) {
        output->tell("the other run's %s has moved from %s to %s", kind, path, spare.path);
    } else {
        unlink(spare.path);
    }
    drop_lock(&spare.lock);
    free(spare.path);
    char *text = is_free ? text_file_read(output->path, MAX_MEBIBYTES, &(ReadError){0}) : NULL;
    bool is_taken = text && file_replace(path, text);
    free(text);
    return is_taken;
}

// A gate reads the path that was asked for, and must not pass on another job's verdict. A write
// that the other run had already begun can undo the copy, so that is looked at again.
static void keep_worst_at_first_path(const OutputFile *output) {
    for (int i = 0; i < TAKEOVERS && outweighs_first_path(output); i++) {
        bool is_contested = is_in_use(output->asked_for);
        bool is_taken = take_first_path(output);
        output->tell("this run is not clean, %s its %s %s copied to %s", is_taken ? "so" : "but",
                     output_kind_name(output->kind), is_taken ? "is also" : "could not be",
                     output->asked_for);
        if (!is_taken || !is_contested) {
            return;
        }
        usleep(WRITE_MICROSECONDS);
    }
}

void output_file_release(OutputFile *output) {
    int error = errno;
    follow_file(output);
    bool is_unused = output->is_new && !output->is_written && holds_path(output);
    char *file = is_unused ? realpath(output->path, NULL) : NULL; // a link to it stays
    if (file) {
        unlink(file);
    }
    free(file);
    drop_lock(&output->lock);
    if (output->asked_for && output->is_written) {
        keep_worst_at_first_path(output);
    }
    free(output->asked_for);
    output->asked_for = NULL;
    errno = error;
}
