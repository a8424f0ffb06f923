// Makes blobs, empty or from a file.
#include "tests/sim/driver/code/blob.h"

#include "tests/sim/common/support.h"

#include <stdio.h>
#include <sys/stat.h>

Blob blob_new(size_t size) {
    return (Blob){sim_alloc(size + 1), size};
}

Blob blob_read(const char *path) {
    Blob blob = {0};
    FILE *file = fopen(path, "re");
    if (!file) {
        return blob;
    }
    struct stat status;
    if (fstat(fileno(file), &status) == 0) {
        blob = blob_new((size_t)status.st_size);
        blob.size = fread(blob.bytes, 1, blob.size, file);
    }
    fclose(file);
    return blob;
}
