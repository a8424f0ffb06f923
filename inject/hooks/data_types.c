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

void op_add_typed_input(Op *op, cudaDataType type, Tensor tensor) {
    if (set_format(&tensor, type)) {
        op_add_input(op, tensor);
    }
}

void op_add_typed_output(Op *op, cudaDataType type, Tensor tensor) {
    if (set_format(&tensor, type)) {
        op_add_output(op, tensor);
    } else if (!data_type_is_integer(type)) {
        op_mark_unchecked(op, "its output has a data type that firstnan does not know");
    }
}

bool scalar_is_zero(cudaDataType type, const void *scalar) {
    Tensor tensor = {.rows = 1};
    bool is_zero = scalar && set_format(&tensor, type);
    size_t bytes = format_scalar_bytes(tensor.format);
    for (size_t part = 0; is_zero && part < tensor.rows * format_parts(tensor.format); part++) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)scalar + part * bytes, bytes);
        is_zero = format_decode(tensor.format, bits) == 0;
    }
    return is_zero;
}
