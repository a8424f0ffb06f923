// reports/delivery/ takes a report to its file without destroying or leaking anything. Both the
// library and the command use it.
//
// output_path.h turns the user's pattern into a path, with the rank that launcher.h reads from the
// environment. output_kind.h decides whether the file at that path may be replaced. This file then
// claims the path with a lock, so that no other firstnan replaces it meanwhile, and writes it.
// secrets.h masks the command line before it enters a report.
#ifndef FIRSTNAN_REPORTS_DELIVERY_OUTPUT_FILE_H
#define FIRSTNAN_REPORTS_DELIVERY_OUTPUT_FILE_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"
#include "reports/delivery/output_kind.h"

typedef struct {
    void *mapping; // it keeps the file open, and so locked; or NULL
    dev_t device;
    ino_t inode;
} FileLock;

// The caller fills in the first three fields, and frees `path`.
typedef struct {
    OutputKind kind;
    char *path;
    // If the path is in use or must not be replaced, the output moves to a new name beside it, and
    // this function tells the user. If it is NULL, the claim fails with EBUSY instead.
    void (*tell)(const char *format, ...) PRINTF_LIKE(1, 2);
    char *asked_for; // the first path, once the output has moved; or NULL
    FileLock lock;
    bool is_new, is_written;
} OutputFile;

// Locks the file, and makes an empty one if there is none. Returns false with errno set on failure.
bool output_file_claim(OutputFile *output);

// Replaces the file, claiming it first if need be. Returns false with errno set on failure, or if
// `text` is NULL. An earlier run's output is then emptied, so that nobody takes it for this run's.
bool output_file_write(OutputFile *output, const char *text);

// Unlocks the file, and removes it if this process made it and never wrote it. If the output had to
// move, and is worse than the one at the path that it asked for, it is now copied there, and the
// other one gets a new name. Preserves errno.
void output_file_release(OutputFile *output);

// Whether `path` is named after a rank other than this process's, and is that rank's report.
bool output_file_is_another_ranks(const char *path);

#endif
