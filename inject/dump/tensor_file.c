// Files are in NumPy's .npy format, version 1.0. A matrix has the shape (rows, columns) and a batch
// has (rows, columns, batches), in Fortran order, so that elements keep their order.
#include "inject/dump/tensor_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "inject/program/allocations.h"
#include "inject/program/value_ranges.h"
#include "inject/system/driver.h"
#include "reports/model/float_format.h"

enum {
    WINDOW_BYTES = 4 << 20,
    PREFIX_BYTES = 10,
    HEADER_BYTES = 192
};

// NumPy lacks bf16 and FP8, so they are written as the f32 of the same value.
static bool is_widened(const Tensor *tensor) {
    FloatFormat format = tensor->format;
    return !tensor->integer.bits && (format == FORMAT_BF16 || format_scalar_bytes(format) == 1);
}

static unsigned item_bytes(const Tensor *tensor) {
    return is_widened(tensor) ? sizeof(float) : tensor_element_bytes(tensor);
}

static char type_letter(const Tensor *tensor) {
    if (tensor->integer.bits) {
        return tensor->integer.is_unsigned ? 'u' : 'i';
    }
    return format_parts(tensor->format) == 2 ? 'c' : 'f';
}

// The header's length is fixed, so it can be written again with another shape.
static void npy_write_header(FILE *file, const Tensor *tensor) {
    const int length = HEADER_BYTES - PREFIX_BYTES;
    fwrite((unsigned char[PREFIX_BYTES]){0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, length, 0},
           PREFIX_BYTES, 1, file);
    int used = fprintf(file, "{'descr': '<%c%u', 'fortran_order': True, 'shape': (%" PRIu64 ",",
                       type_letter(tensor), item_bytes(tensor), tensor->rows);
    if (tensor->columns > 1 || tensor->batches > 1) {
        used += fprintf(file, " %" PRIu64 ",", tensor->columns);
    }
    if (tensor->batches > 1) {
        used += fprintf(file, " %" PRIu64 ",", tensor->batches);
    }
    fprintf(file, "%-*s\n", length - used - 1, ")}");
}

// A bf16 is the top half of an f32, which keeps even a NaN's bits.
static uint32_t widen(FloatFormat format, const char *scalar) {
    uint32_t bits = 0;
    if (format == FORMAT_BF16) {
        memcpy(&bits, scalar, sizeof(uint16_t));
        return bits << 16;
    }
    float value = (float)format_decode(format, (unsigned char)*scalar);
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void npy_write_scalars(FILE *file, const Tensor *tensor, const char *bytes, size_t size) {
    if (!is_widened(tensor)) {
        fwrite(bytes, 1, size, file);
        return;
    }
    uint32_t wide[1024];
    for (const char *end = bytes + size; bytes < end;) {
        size_t count = 0;
        for (; count < sizeof wide / sizeof *wide && bytes < end; count++) {
            wide[count] = widen(tensor->format, bytes);
            bytes += format_scalar_bytes(tensor->format);
        }
        fwrite(wide, sizeof *wide, count, file);
    }
}

static void npy_write_zeros(FILE *file, const Tensor *tensor, uint64_t elements) {
    for (uint64_t left = elements * item_bytes(tensor); left > 0; left--) {
        fputc_unlocked(0, file);
    }
}

static uint64_t npy_bytes(const Tensor *tensor) {
    return HEADER_BYTES + tensor->rows * tensor->columns * tensor->batches * item_bytes(tensor);
}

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

// Returns the bytes from `address` to the window's end, or NULL. It reads nothing at or beyond
// `limit`.
static const char *read_from(Reader *reader, uint64_t address, uint64_t limit) {
    if (!reader->failure && (address < reader->window.begin || address >= reader->window.end)) {
        move_window(reader, (Extent){address, MIN(address + WINDOW_BYTES, limit)});
    }
    return reader->failure ? NULL : reader->bytes + (address - reader->window.begin);
}

static Tensor matrix_of(Reader *reader, const Tensor *tensor, uint64_t batch) {
    Tensor matrix = *tensor;
    matrix.batches = 1;
    matrix.indirect = false;
    reader->window = (Extent){0}; // so that a new one starts on one of this matrix's scalars
    if (!tensor->indirect) {
        matrix.address += batch * tensor->batch_stride * tensor_element_bytes(tensor);
        return matrix;
    }
    uint64_t slot = tensor->address + batch * sizeof matrix.address;
    const char *pointer = read_from(reader, slot, slot + sizeof matrix.address);
    if (pointer) {
        memcpy(&matrix.address, pointer, sizeof matrix.address);
    }
    return matrix;
}

static void add_to_range(RangeTally *range, const Tensor *matrix, const char *bytes,
                         Extent extent) {
    unsigned size = scalar_bytes(matrix->format, matrix->integer);
    RangeRules rules = range_rules(range_kind(matrix->integer), matrix->format, size);
    for (uint64_t address = extent.begin; address < extent.end; address += size, bytes += size) {
        uint64_t bits = 0;
        for (unsigned i = 0; i < size; i++) {
            bits |= (uint64_t)(unsigned char)bytes[i] << 8 * i;
        }
        range_add(range, rules, bits, address);
    }
}

static void write_run(FILE *file, Reader *reader, const Tensor *matrix, Extent run,
                      RangeTally *range) {
    const char *bytes;
    while (run.begin < run.end && !ferror(file) &&
           (bytes = read_from(reader, run.begin, tensor_extent(matrix).end))) {
        Extent part = {run.begin, MIN(run.end, reader->window.end)};
        add_to_range(range, matrix, bytes, part);
        npy_write_scalars(file, matrix, bytes, part.end - part.begin);
        run.begin = part.end;
    }
}

static uint64_t clamp(int64_t value, uint64_t lowest, uint64_t highest) {
    return value < (int64_t)lowest ? lowest : MIN((uint64_t)value, highest);
}

static void write_matrix(FILE *file, Reader *reader, const Tensor *matrix, RangeTally *range) {
    unsigned element = tensor_element_bytes(matrix);
    for (uint64_t column = 0; column < matrix->columns && !reader->failure; column++) {
        uint64_t first = 0, end = matrix->rows;
        if (matrix->is_banded) {
            first = clamp((int64_t)column - matrix->above, 0, end);
            end = clamp((int64_t)column + matrix->below + 1, first, end);
        }
        uint64_t start = matrix->address + column * matrix->leading * element;
        npy_write_zeros(file, matrix, first);
        write_run(file, reader, matrix, (Extent){start + first * element, start + end * element},
                  range);
        npy_write_zeros(file, matrix, matrix->rows - end);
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
