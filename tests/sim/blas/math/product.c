// Multiplies real and imaginary planes apart, in loops that the compiler can vectorise.
#include "tests/sim/blas/math/product.h"

#include "tests/sim/common/support.h"

#include <stdlib.h>

typedef enum {
    REAL,
    IMAGINARY
} Part;

static double *part_of(Number *number, Part part) {
    return part == REAL ? &number->real : &number->imaginary;
}

// Adds sign * (one part of a) * (one part of b) to one part of the product.
#define DEFINE_ACCUMULATE(name, Scalar)                                                            \
    static void name(Dense *product, Part part, int sign, const Dense *a, Part a_part,             \
                     const Dense *b, Part b_part) {                                                \
        typedef Scalar Sum;                                                                        \
        int64_t rows = a->rows;                                                                    \
        Sum *restrict plane = sim_alloc(rows * a->columns * sizeof *plane);                        \
        Sum *restrict sums = sim_alloc(rows * sizeof *sums);                                       \
        for (int64_t i = 0; i < rows * a->columns; i++) {                                          \
            plane[i] = (Sum)*part_of(&a->values[i], a_part);                                       \
        }                                                                                          \
        for (int64_t column = 0; column < b->columns; column++) {                                  \
            for (int64_t inner = 0; inner < b->rows; inner++) {                                    \
                Sum factor = (Sum)*part_of(dense_at(b, inner, column), b_part);                    \
                for (int64_t row = 0; row < rows; row++) {                                         \
                    sums[row] += plane[inner * rows + row] * factor;                               \
                }                                                                                  \
            }                                                                                      \
            for (int64_t row = 0; row < rows; row++) {                                             \
                *part_of(dense_at(product, row, column), part) += sign * (double)sums[row];        \
                sums[row] = 0;                                                                     \
            }                                                                                      \
        }                                                                                          \
        free(plane);                                                                               \
        free(sums);                                                                                \
    }

DEFINE_ACCUMULATE(accumulate_floats, float)
DEFINE_ACCUMULATE(accumulate_doubles, double)

static void round_to_half(Dense *dense) {
    for (int64_t i = 0; i < dense->rows * dense->columns; i++) {
        uint16_t half = 0;
        element_encode(CUDA_R_16F, dense->values[i], &half);
        dense->values[i] = element_decode(CUDA_R_16F, &half);
    }
}

Dense product_of(const Dense *a, const Dense *b, cudaDataType scale_type) {
    bool narrow = scale_type == CUDA_R_16F || scale_type == CUDA_R_32F || scale_type == CUDA_C_32F;
    __typeof__(&accumulate_floats) accumulate = narrow ? accumulate_floats : accumulate_doubles;
    Dense product = dense_new(a->rows, b->columns);
    accumulate(&product, REAL, 1, a, REAL, b, REAL);
    if (element_is_complex(scale_type)) {
        accumulate(&product, REAL, -1, a, IMAGINARY, b, IMAGINARY);
        accumulate(&product, IMAGINARY, 1, a, REAL, b, IMAGINARY);
        accumulate(&product, IMAGINARY, 1, a, IMAGINARY, b, REAL);
    }
    if (scale_type == CUDA_R_16F) {
        round_to_half(&product);
    }
    return product;
}
