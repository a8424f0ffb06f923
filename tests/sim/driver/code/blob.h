// Bytes that their holder owns, always followed by a zero so that text can be used as it is.
#ifndef FIRSTNAN_SIM_DRIVER_CODE_BLOB_H
#define FIRSTNAN_SIM_DRIVER_CODE_BLOB_H

#include <stddef.h>

typedef struct {
    char *bytes; // NULL for no blob at all
    size_t size;
} Blob;

Blob blob_new(size_t size);
Blob blob_read(const char *path);

#endif
