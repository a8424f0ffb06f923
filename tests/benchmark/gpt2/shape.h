// The sizes of a GPT-2 model, and where each of its parameters lies in one flat array.
#ifndef FIRSTNAN_TESTS_BENCHMARK_GPT2_SHAPE_H
#define FIRSTNAN_TESTS_BENCHMARK_GPT2_SHAPE_H

#include <stddef.h>

enum {
    MOST_LAYERS = 12,
    MOST_WIDTH = 768,      // A warp holds a whole row in its registers.
    ALIGNED_ELEMENTS = 128 // cuBLASLt's heuristics assume addresses that are aligned to 256 bytes.
};

typedef struct {
    int layers, width, heads, vocabulary, context, batch;
} Shape;

// A weight has one row for each output, and its bias is the next kind.
typedef enum {
    TOKEN_TABLE, // It is also the classifier's weight.
    POSITION_TABLE,
    NORM, // The scales, then the shifts. Each layer has two, and one more follows the last.
    QKV_WEIGHT,
    QKV_BIAS,
    MIX_WEIGHT,
    MIX_BIAS,
    UP_WEIGHT,
    UP_BIAS,
    DOWN_WEIGHT,
    DOWN_BIAS,
    PARAMETER_KINDS
} ParameterKind;

typedef struct {
    int copies, rows, columns;
} Parameter;

static inline size_t padded(size_t count) {
    return (count + ALIGNED_ELEMENTS - 1) / ALIGNED_ELEMENTS * ALIGNED_ELEMENTS;
}

static inline Parameter parameter_of(const Shape *shape, int kind) {
    int layers = shape->layers, width = shape->width;
    const Parameter all[PARAMETER_KINDS] = {{1, (int)padded(shape->vocabulary), width},
                                            {1, shape->context, width},
                                            {2 * layers + 1, 2, width},
                                            {layers, 3 * width, width},
                                            {layers, 1, 3 * width},
                                            {layers, width, width},
                                            {layers, 1, width},
                                            {layers, 4 * width, width},
                                            {layers, 1, 4 * width},
                                            {layers, width, 4 * width},
                                            {layers, 1, width}};
    return all[kind];
}

// With PARAMETER_KINDS as the kind, this is the length of the array.
static inline size_t parameter_offset(const Shape *shape, int kind, int copy) {
    size_t offset = 0;
    for (int i = 0; i <= kind && i < PARAMETER_KINDS; i++) {
        Parameter parameter = parameter_of(shape, i);
        offset += padded((size_t)parameter.rows * parameter.columns) *
                  (i < kind ? parameter.copies : copy);
    }
    return offset;
}

#endif
