// An output that this process has claimed, so that no other firstnan replaces it meanwhile.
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

// The caller fills in the first three, and frees `path`.
typedef struct {
    OutputKind kind;
    char *path;
    // If the path is in use or must not be replaced, the output moves to a new name beside it, and
    // this is told. Without it, that is a failure with EBUSY.
    void (*tell)(const char *format, ...) PRINTF_LIKE(1, 2);
    FileLock lock;
    bool is_new, is_written;
} OutputFile;

// Locks the file, and makes an empty one if there is none. False with errno set.
bool output_file_claim(OutputFile *output);

// Replaces the file, claiming it first if need be. False with errno set, as for a NULL `text`. An
// earlier run's output is then emptied, so that it cannot pass for this one's.
bool output_file_write(OutputFile *output, const char *text);

// Removes the file if it was made here and never written. It keeps errno.
void output_file_release(OutputFile *output);

// Whether `path` is named after a rank other than this process's, and is that rank's report.
bool output_file_is_another_ranks(const char *path);

#endif
