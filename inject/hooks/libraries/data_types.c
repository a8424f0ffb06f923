#include "inject/hooks/libraries/data_types.h"

#include <string.h>

#include "reports/model/float_format.h"

typedef struct {
    uint8_t format;
    uint8_t per_element; // complex halves have no format of their own, and count as two reals
} FloatType;

// `per_element` is 0 for any other type.
static FloatType float_type(cudaDataType type) {
    static const FloatType types[] = {
        [CUDA_R_32F] = {FORMAT_F32, 1},      [CUDA_R_16F] = {FORMAT_F16, 1},
        [CUDA_R_16BF] = {FORMAT_BF16, 1},    [CUDA_R_64F] = {FORMAT_F64, 1},
        [CUDA_R_8F_E4M3] = {FORMAT_E4M3, 1}, [CUDA_R_8F_E5M2] = {FORMAT_E5M2, 1},
        [CUDA_C_32F] = {FORMAT_C32, 1},      [CUDA_C_64F] = {FORMAT_C64, 1},
        [CUDA_C_16F] = {FORMAT_F16, 2},      [CUDA_C_16BF] = {FORMAT_BF16, 2},
    };
    return (size_t)type < sizeof types / sizeof *types ? types[type] : (FloatType){0};
}

static bool set_format(Tensor *tensor, cudaDataType type) {
    FloatType known = float_type(type);
    tensor->format = known.format;
    tensor->rows *= known.per_element;
    tensor->leading *= known.per_element;
    tensor->batch_stride *= known.per_element;
    return known.per_element > 0;
}

bool data_type_is_integer(cudaDataType type) {
    return type == CUDA_R_8I || (type >= CUDA_C_8I && type <= CUDA_C_32U) ||
           (type >= CUDA_R_4I && type <= CUDA_C_64U);
}

size_t data_type_bytes(cudaDataType type) {
    FloatType known = float_type(type);
    return (size_t)known.per_element * format_element_bytes(known.format);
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

ScalarBytes scalar_bytes_of(Scalar scalar) {
    ScalarBytes bytes = {0};
    if (scalar.on_host && scalar.address) {
        memcpy(&bytes, scalar.address, data_type_bytes(scalar.type));
    }
    return bytes;
}

// Reads the scalar's real and imaginary parts. Returns false if the host cannot.
static bool read_scalar(Scalar scalar, double parts[2]) {
    FloatType known = float_type(scalar.type);
    if (!scalar.on_host || !scalar.address || !known.per_element) {
        return false;
    }
    const char *imaginary = (const char *)scalar.address + format_scalar_bytes(known.format);
    parts[0] = format_read(known.format, scalar.address);
    parts[1] = known.per_element * format_parts(known.format) > 1
                   ? format_read(known.format, imaginary)
                   : 0;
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
