#include "inject/hooks/data_types.h"

#include <string.h>

#include "reports/float_format.h"

static const struct {
    cudaDataType type;
    FloatFormat format;
    unsigned per_element; // complex halves have no format of their own, and count as two reals
} float_types[] = {
    {CUDA_R_32F, FORMAT_F32, 1},      {CUDA_R_16F, FORMAT_F16, 1},
    {CUDA_R_16BF, FORMAT_BF16, 1},    {CUDA_R_64F, FORMAT_F64, 1},
    {CUDA_R_8F_E4M3, FORMAT_E4M3, 1}, {CUDA_R_8F_E5M2, FORMAT_E5M2, 1},
    {CUDA_C_32F, FORMAT_C32, 1},      {CUDA_C_64F, FORMAT_C64, 1},
    {CUDA_C_16F, FORMAT_F16, 2},      {CUDA_C_16BF, FORMAT_BF16, 2},
};

static bool set_format(Tensor *tensor, cudaDataType type) {
    for (size_t i = 0; i < sizeof float_types / sizeof *float_types; i++) {
        if (float_types[i].type == type) {
            tensor->format = float_types[i].format;
            tensor->rows *= float_types[i].per_element;
            tensor->leading *= float_types[i].per_element;
            tensor->batch_stride *= float_types[i].per_element;
            return true;
        }
    }
    return false;
}

bool data_type_is_integer(cudaDataType type) {
    return type == CUDA_R_8I || (type >= CUDA_C_8I && type <= CUDA_C_32U) ||
           (type >= CUDA_R_4I && type <= CUDA_C_64U);
}

size_t data_type_bytes(cudaDataType type) {
    Tensor one = {.rows = 1};
    return set_format(&one, type) ? one.rows * format_element_bytes(one.format) : 0;
}

void op_add_typed_input(Op *op, cudaDataType type, Tensor tensor) {
    if (set_format(&tensor, type)) {
        op_add_input(op, tensor);
    } else if (!data_type_is_integer(type)) {
        op->has_unseen_inputs = true;
    }
}

void op_add_typed_output(Op *op, cudaDataType type, Tensor tensor) {
    if (set_format(&tensor, type)) {
        op_add_output(op, tensor);
    } else if (!data_type_is_integer(type)) {
        op_mark_unchecked(op, "its output has a data type that firstnan does not know");
    }
}

// Gives its real and imaginary parts.
static bool read_scalar(Scalar scalar, double parts[2]) {
    Tensor one = {.rows = 1};
    if (!scalar.on_host || !scalar.address || !set_format(&one, scalar.type)) {
        return false;
    }
    size_t bytes = format_scalar_bytes(one.format);
    parts[0] = parts[1] = 0;
    for (size_t part = 0; part < one.rows * format_parts(one.format); part++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)scalar.address + part * bytes, bytes);
        parts[part] = format_decode(one.format, bits);
    }
    return true;
}

bool scalar_is_zero(Scalar scalar) {
    double parts[2];
    return read_scalar(scalar, parts) && parts[0] == 0 && parts[1] == 0;
}

static const char *imaginary_name(const char *name) {
    if (strcmp(name, "alpha") == 0) {
        return "alpha_imaginary";
    }
    return strcmp(name, "beta") == 0 ? "beta_imaginary" : "imaginary";
}

void op_add_scalar(Op *op, Scalar scalar) {
    double parts[2];
    if (!scalar.on_host) {
        op_add_typed_input(op, scalar.type,
                           tensor_vector(scalar.name, 0, (uintptr_t)scalar.address, 1));
    } else if (read_scalar(scalar, parts)) {
        op_add_number(op, scalar.name, parts[0]);
        if (parts[1] != 0) {
            op_add_number(op, imaginary_name(scalar.name), parts[1]);
        }
    }
}
