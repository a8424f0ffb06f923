// Writes a whole file so that a reader, or a crash, finds either the old text or the new.
#ifndef FIRSTNAN_BASE_FILE_H
#define FIRSTNAN_BASE_FILE_H

#include <limits.h>
#include <stdbool.h>

// Follows symbolic links and keeps the file's permissions. A stream is simply written to. Returns
// false with errno set on failure, and raises no SIGPIPE or SIGXFSZ.
bool file_replace(const char *path, const char *text);

// Does the same, but first calls `prepare` on the new file, before that is moved to `path`.
// `prepare` is not called for a stream.
typedef void FilePreparation(int descriptor, void *data);
bool file_replace_after(const char *path, const char *text, FilePreparation *prepare, void *data);

// Finds the file that `file_replace` would write, even if it does not exist yet.
bool file_follow_links(const char *path, char result[PATH_MAX]);

// Whether `file_replace` can be expected to work, with errno set if not. It changes no file.
bool file_can_replace(const char *path);

// Whether `path` is a device, a FIFO or one of this process's descriptors, as /dev/stdout is.
// What was written there stays written, and a FIFO waits for a reader: write to it only once.
bool file_is_stream(const char *path);

#endif
