// The reference that the GEMM tests compare with.
#include "tests/unit/simulator/tensor.h"

#include <complex.h>
#include <string.h>

typedef struct {
    int part_bytes, parts;
    int mantissa_bits; // 0 for integers
} Format;

static const Format formats[] = {
    [CUDA_R_64F] = {8, 1, 52},    [CUDA_C_64F] = {8, 2, 52},    [CUDA_R_32F] = {4, 1, 23},
    [CUDA_C_32F] = {4, 2, 23},    [CUDA_R_16F] = {2, 1, 10},    [CUDA_R_16BF] = {2, 1, 7},
    [CUDA_R_8F_E4M3] = {1, 1, 3}, [CUDA_R_8F_E5M2] = {1, 1, 2}, [CUDA_R_8I] = {1, 1, 0},
    [CUDA_C_8I] = {1, 2, 0},      [CUDA_R_32I] = {4, 1, 0},
};

static uint64_t pattern_of(Format format, int64_t integer) {
    if (!format.mantissa_bits || !integer) {
        return integer;
    }
    int sign_bit = 8 * format.part_bytes - 1;
    uint64_t bias = (1U << (sign_bit - format.mantissa_bits - 1)) - 1;
    uint64_t magnitude = llabs(integer);
    int exponent = 63 - __builtin_clzll(magnitude);
    uint64_t fraction = (magnitude - (1ULL << exponent)) << format.mantissa_bits;
    cr_assert_eq(fraction % (1ULL << exponent), 0, "the format cannot hold %ld", integer);
    return (uint64_t)(integer < 0) << sign_bit | (exponent + bias) << format.mantissa_bits |
           fraction >> exponent;
}

void tensor_encode(cudaDataType type, Value value, void *bytes) {
    Format format = formats[type];
    for (size_t part = 0; part < (size_t)format.parts; part++) {
        uint64_t pattern = pattern_of(format, (int64_t)(part ? cimag(value) : creal(value)));
        memcpy((char *)bytes + part * format.part_bytes, &pattern, format.part_bytes);
    }
}

static size_t element_size(const Tensor *tensor) {
    return (size_t)formats[tensor->type].part_bytes * formats[tensor->type].parts;
}

static size_t index_of(const Tensor *tensor, int batch, int row, int column) {
    return (size_t)batch * tensor->stride + (size_t)column * tensor->leading + row;
}

static size_t span_of(const Tensor *tensor) {
    return index_of(tensor, tensor->batches - 1, tensor->rows, tensor->columns - 1);
}

static bool is_element(const Tensor *tensor, size_t index) {
    int within = (int)index % tensor->stride;
    return within % tensor->leading < tensor->rows && within / tensor->leading < tensor->columns;
}

static char *encoded(const Tensor *tensor) {
    size_t size = element_size(tensor);
    char *bytes = memset(malloc(span_of(tensor) * size), 0xff, span_of(tensor) * size);
    for (size_t i = 0; i < span_of(tensor); i++) {
        if (is_element(tensor, i)) {
            tensor_encode(tensor->type, tensor->values[i], bytes + i * size);
        }
    }
    return bytes;
}

Tensor tensor_random(cudaDataType type, int rows, int columns, int batches, int leading) {
    // Multiples of 4 suit the integer kernels.
    leading = leading ? leading : (rows + 3) / 4 * 4 + 4 * random_below(2);
    Tensor tensor = {type,    rows, columns, leading, leading * (columns + random_below(2)),
                     batches, NULL, NULL,    NULL};
    tensor.values = calloc(span_of(&tensor), sizeof(Value));
    for (size_t i = 0; i < span_of(&tensor); i++) {
        tensor.values[i] =
            random_below(7) - 3 + (formats[type].parts == 2 ? random_below(7) - 3 : 0) * I;
    }
    char *bytes = encoded(&tensor);
    tensor.device = upload(bytes, span_of(&tensor) * element_size(&tensor));
    free(bytes);
    char *pointers[batches];
    for (int i = 0; i < batches; i++) {
        pointers[i] = (char *)tensor.device + index_of(&tensor, i, 0, 0) * element_size(&tensor);
    }
    tensor.pointers = upload(pointers, sizeof pointers);
    return tensor;
}

Tensor tensor_operand(cudaDataType type, cublasOperation_t operation, int rows, int columns,
                      int batches) {
    bool plain = operation == CUBLAS_OP_N;
    return tensor_random(type, plain ? rows : columns, plain ? columns : rows, batches, 0);
}

Value *tensor_at(const Tensor *tensor, int batch, int row, int column) {
    return &tensor->values[index_of(tensor, batch, row, column)];
}

void tensor_poison(const Tensor *tensor) {
    OK(cuMemsetD8((uintptr_t)tensor->device, 0xff, span_of(tensor) * element_size(tensor)));
}

static Value entry(const Tensor *tensor, cublasOperation_t operation, int batch, int i, int j) {
    Value value = operation == CUBLAS_OP_N ? *tensor_at(tensor, batch, i, j)
                                           : *tensor_at(tensor, batch, j, i);
    return operation == CUBLAS_OP_C ? conj(value) : value;
}

void tensor_multiply(Value alpha, const Tensor *a, cublasOperation_t transa, const Tensor *b,
                     cublasOperation_t transb, Value beta, const Tensor *c) {
    int depth = transa == CUBLAS_OP_N ? a->columns : a->rows;
    for (int batch = 0; batch < c->batches; batch++) {
        for (int i = 0; i < c->rows * c->columns; i++) {
            int row = i % c->rows;
            int column = i / c->rows;
            Value sum = 0;
            for (int inner = 0; inner < depth; inner++) {
                sum += entry(a, transa, batch, row, inner) * entry(b, transb, batch, inner, column);
            }
            *tensor_at(c, batch, row, column) =
                alpha * sum + beta * *tensor_at(c, batch, row, column);
        }
    }
}

void assert_tensor_matches(const Tensor *tensor, const char *what) {
    size_t size = span_of(tensor) * element_size(tensor);
    char *expected = encoded(tensor);
    char *actual = malloc(size);
    OK(cuMemcpyDtoH(actual, (uintptr_t)tensor->device, size));
    bool same = memcmp(actual, expected, size) == 0;
    free(actual);
    free(expected);
    cr_assert(same, "%s: the %d by %d result of type %d is wrong", what, tensor->rows,
              tensor->columns, tensor->type);
}
