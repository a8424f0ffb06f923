#include "inject/dump/tensor_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "inject/dump/npy.h"
#include "inject/program/allocations.h"
#include "inject/ranges.h"
#include "inject/system/driver.h"

enum {
    WINDOW_BYTES = 4 << 20
};

// Reads device memory a window at a time. The first failure sticks.
typedef struct {
    CUstream stream;
    Extent window;
    char *bytes;
    const char *failure;
} Reader;

static void move_window(Reader *reader, Extent window) {
    Allocation allocation;
    if (!allocations_find(window.begin, &allocation) || allocation.extent.end < window.end) {
        reader->failure = "it lies in no allocation that firstnan saw";
        return;
    }
    CUresult status = driver.MemcpyAsync((uintptr_t)reader->bytes, window.begin,
                                         window.end - window.begin, reader->stream);
    status = status ? status : driver.StreamSynchronize(reader->stream);
    reader->failure = status ? driver_status_name(status) : NULL;
    reader->window = window;
}

// Nothing from `limit` on is touched.
static uint64_t read_bits(Reader *reader, uint64_t address, unsigned size, uint64_t limit) {
    if (!reader->failure &&
        (address < reader->window.begin || address + size > reader->window.end)) {
        move_window(reader, (Extent){address, MIN(address + WINDOW_BYTES, limit)});
    }
    uint64_t bits = 0;
    if (!reader->failure) {
        memcpy(&bits, reader->bytes + (address - reader->window.begin), size);
    }
    return bits;
}

static Tensor matrix_of(Reader *reader, const Tensor *tensor, uint64_t batch) {
    Tensor matrix = *tensor;
    matrix.batches = 1;
    matrix.indirect = false;
    uint64_t slot = tensor->address + batch * sizeof(uint64_t);
    matrix.address = tensor->indirect ? read_bits(reader, slot, sizeof slot, slot + sizeof slot)
                                      : tensor->address + batch * tensor->batch_stride *
                                                              tensor_element_bytes(tensor);
    return matrix;
}

static bool is_in_band(const Tensor *matrix, uint64_t row, uint64_t column) {
    int64_t depth = (int64_t)(row - column);
    return !matrix->is_banded || (-matrix->above <= depth && depth <= matrix->below);
}

static void write_matrix(FILE *file, Reader *reader, const Tensor *matrix, RangeTally *range) {
    unsigned element = tensor_element_bytes(matrix);
    unsigned scalar = scalar_bytes(matrix->format, matrix->integer);
    RangeRules rules = range_rules(range_kind(matrix->integer), matrix->format, scalar);
    uint64_t limit = tensor_extent(matrix).end;
    for (uint64_t column = 0; column < matrix->columns; column++) {
        uint64_t start = matrix->address + column * matrix->leading * element;
        for (uint64_t at = 0; at < matrix->rows * element; at += scalar) {
            if (reader->failure || ferror_unlocked(file)) {
                return;
            }
            uint64_t bits = 0;
            if (is_in_band(matrix, at / element, column)) {
                bits = read_bits(reader, start + at, scalar, limit);
                range_add(range, rules, bits, start + at);
            }
            npy_write_scalar(file, matrix, bits);
        }
    }
}

static const char *close_file(FILE *file) {
    int cause = ferror(file) ? errno : 0;
    cause = fclose(file) != 0 ? errno : cause;
    return cause ? strerror(cause) : NULL;
}

const char *tensor_file_save(const char *path, const Tensor *tensor, CUstream stream,
                             RangeTally *range) {
    Reader reader = {.stream = stream, .bytes = malloc(WINDOW_BYTES)};
    FILE *file = reader.bytes ? fopen(path, "we") : NULL;
    if (!file) {
        const char *failure = strerror(errno);
        free(reader.bytes);
        return failure;
    }
    npy_write_header(file, tensor);
    for (uint64_t batch = 0; batch < tensor->batches && !reader.failure; batch++) {
        Tensor matrix = matrix_of(&reader, tensor, batch);
        write_matrix(file, &reader, &matrix, range);
    }
    const char *failure = close_file(file);
    free(reader.bytes);
    if (reader.failure || failure) {
        unlink(path);
    }
    return reader.failure ? reader.failure : failure;
}

const char *tensor_file_shorten(const char *path, const Tensor *vector) {
    FILE *file = truncate(path, (off_t)npy_bytes(vector)) == 0 ? fopen(path, "r+e") : NULL;
    if (!file) {
        return strerror(errno);
    }
    npy_write_header(file, vector);
    return close_file(file);
}
