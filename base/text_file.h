// Reads a whole text file that a user named, and says in plain words why if it cannot.
#ifndef FIRSTNAN_BASE_TEXT_FILE_H
#define FIRSTNAN_BASE_TEXT_FILE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/text.h"

typedef struct {
    char message[512]; // the place and the cause, without the file's name
} ReadError;

// Sets the message, and returns false.
bool read_error(ReadError *error, const char *format, ...) PRINTF_LIKE(2, 3);

// Returns the text, to be freed, without a byte order mark. Returns NULL for a file that cannot be
// read, is not text, or is larger than `max_mebibytes`. The file may be a pipe, and a NULL path
// means standard input.
char *text_file_read(const char *path, size_t max_mebibytes, ReadError *error);

#endif
