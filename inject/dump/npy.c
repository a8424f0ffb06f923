#include "inject/dump/npy.h"

#include <inttypes.h>
#include <string.h>

#include "reports/model/float_format.h"

enum {
    PREFIX_BYTES = 10,
    HEADER_BYTES = 192
};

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

void npy_write_header(FILE *file, const Tensor *tensor) {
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

void npy_write_scalars(FILE *file, const Tensor *tensor, const char *bytes, size_t size) {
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

void npy_write_zeros(FILE *file, const Tensor *tensor, uint64_t elements) {
    for (uint64_t left = elements * item_bytes(tensor); left > 0; left--) {
        fputc_unlocked(0, file);
    }
}

uint64_t npy_bytes(const Tensor *tensor) {
    return HEADER_BYTES + tensor->rows * tensor->columns * tensor->batches * item_bytes(tensor);
}
