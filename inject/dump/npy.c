#include "inject/dump/npy.h"

#include <inttypes.h>

#include "inject/ranges.h"
#include "reports/float_format.h"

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
void npy_write_scalar(FILE *file, const Tensor *tensor, uint64_t bits) {
    if (!is_widened(tensor)) {
        fwrite_unlocked(&bits, scalar_bytes(tensor->format, tensor->integer), 1, file);
    } else if (tensor->format == FORMAT_BF16) {
        fwrite_unlocked(&(uint32_t){bits << 16}, sizeof(uint32_t), 1, file);
    } else {
        fwrite_unlocked(&(float){(float)format_decode(tensor->format, bits)}, sizeof(float), 1,
                        file);
    }
}

uint64_t npy_bytes(const Tensor *tensor) {
    return HEADER_BYTES + tensor->rows * tensor->columns * tensor->batches * item_bytes(tensor);
}
