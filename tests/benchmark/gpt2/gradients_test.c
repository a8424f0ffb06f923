// Holds the model's loss to a forward pass in double on the CPU, and a sample of every parameter's
// gradients to that pass's finite differences.
#include <math.h>

#include "tests/benchmark/gpt2/model.h"
#include "tests/programs/support.h"

enum {
    WIDTH = 24,
    HEADS = 3,
    HEAD_WIDTH = WIDTH / HEADS,
    CONTEXT = 48,
    ROWS = 2 * CONTEXT,
    VOCABULARY = 61,
    SAMPLES = 6
};

static const Shape shape = {2, WIDTH, HEADS, VOCABULARY, CONTEXT, ROWS / CONTEXT};
static double *weights;
static int tokens[ROWS], targets[ROWS];

typedef double Rows[ROWS][4 * WIDTH];

static double dot(const double *a, const double *b, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

static const double *weight(int kind, int copy, size_t row) {
    return weights + parameter_offset(&shape, kind, copy) +
           row * parameter_of(&shape, kind).columns;
}

static void normalise(Rows out, Rows in, int index) {
    const double *norm = weight(NORM, index, 0);
    for (int row = 0; row < ROWS; row++) {
        double mean = 0;
        for (int i = 0; i < WIDTH; i++) {
            mean += in[row][i] / WIDTH;
        }
        double deviation = sqrt(dot(in[row], in[row], WIDTH) / WIDTH - mean * mean + 1e-5);
        for (int i = 0; i < WIDTH; i++) {
            out[row][i] = (in[row][i] - mean) / deviation * norm[i] + norm[WIDTH + i];
        }
    }
}

static void add_linear(Rows out, Rows in, int kind, int layer) {
    Parameter size = parameter_of(&shape, kind);
    for (int i = 0; i < size.rows; i++) {
        const double *factors = weight(kind, layer, i), bias = weight(kind + 1, layer, 0)[i];
        for (int row = 0; row < ROWS; row++) {
            out[row][i] += dot(in[row], factors, size.columns) + bias;
        }
    }
}

static void attend(Rows out, Rows qkv) {
    for (int row = 0; row < ROWS; row++) {
        for (int head = 0; head < WIDTH; head += HEAD_WIDTH) {
            double total = 0, sums[HEAD_WIDTH] = {0};
            for (int seen = row - row % CONTEXT; seen <= row; seen++) {
                double share = exp(dot(&qkv[row][head], &qkv[seen][WIDTH + head], HEAD_WIDTH) /
                                   sqrt(HEAD_WIDTH));
                total += share;
                for (int i = 0; i < HEAD_WIDTH; i++) {
                    sums[i] += share * qkv[seen][2 * WIDTH + head + i];
                }
            }
            for (int i = 0; i < HEAD_WIDTH; i++) {
                out[row][head + i] = sums[i] / total;
            }
        }
    }
}

static void add_layer(Rows residual, int layer) {
    Rows narrow, qkv = {0}, raised = {0};
    normalise(narrow, residual, 2 * layer);
    add_linear(qkv, narrow, QKV_WEIGHT, layer);
    attend(narrow, qkv);
    add_linear(residual, narrow, MIX_WEIGHT, layer);
    normalise(narrow, residual, 2 * layer + 1);
    add_linear(raised, narrow, UP_WEIGHT, layer);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < 4 * WIDTH; i++) {
            double x = raised[row][i];
            raised[row][i] = x / (1 + exp(-sqrt(8 / M_PI) * (x + 0.044715 * x * x * x)));
        }
    }
    add_linear(residual, raised, DOWN_WEIGHT, layer);
}

static double reference_loss(void) {
    Rows residual, last;
    const double *table = weight(TOKEN_TABLE, 0, 0), *positions = weight(POSITION_TABLE, 0, 0);
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < WIDTH; i++) {
            residual[row][i] =
                table[tokens[row] * WIDTH + i] + positions[row % CONTEXT * WIDTH + i];
        }
    }
    for (int layer = 0; layer < shape.layers; layer++) {
        add_layer(residual, layer);
    }
    normalise(last, residual, 2 * shape.layers);
    double loss = 0;
    for (int row = 0; row < ROWS; row++) {
        double total = 0;
        for (size_t token = 0; token < VOCABULARY; token++) {
            total += exp(dot(last[row], table + token * WIDTH, WIDTH));
        }
        loss += log(total) - dot(last[row], table + (size_t)targets[row] * WIDTH, WIDTH);
    }
    return loss / ROWS;
}

static double *download(const void *array) {
    size_t count = parameter_offset(&shape, PARAMETER_KINDS, 0);
    uint16_t *halves = calloc(count, sizeof *halves);
    double *values = calloc(count, sizeof *values);
    CHECK(!halves || !values);
    CHECK(cudaMemcpy(halves, array, count * sizeof *halves, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < count; i++) {
        union {
            uint32_t bits;
            float value;
        } widened = {(uint32_t)halves[i] << 16};
        values[i] = widened.value;
    }
    free(halves);
    return values;
}

// Returns the largest error of a sample, over the tensor's largest gradient. The sample is spread
// evenly, so it reaches the queries, the keys and the values alike.
static double gradient_error(const double *gradients, int kind, int copy, double loss) {
    const double nudge = 1e-7;
    Parameter size = parameter_of(&shape, kind);
    size_t first = parameter_offset(&shape, kind, copy), count = (size_t)size.rows * size.columns;
    double error = 0, largest = 0;
    for (size_t i = first; i < first + count; i++) {
        largest = fmax(largest, fabs(gradients[i]));
    }
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        size_t i = first + (size_t)(((double)sample + drand48()) * (double)count / SAMPLES);
        weights[i] += nudge;
        double miss = fabs((reference_loss() - loss) / nudge - gradients[i]);
        weights[i] -= nudge;
        error = miss > error || isnan(miss) ? miss : error;
    }
    return error / largest;
}

int main(void) {
    ModelArrays arrays = model_create(&shape, LEVEL_OFF);
    // Some training makes the biases differ from zero, and the attention uneven.
    for (int step = 0; step < 10; step++) {
        model_find_gradients();
        model_update();
    }
    double loss = model_find_gradients(), *gradients = download(arrays.gradients);
    weights = download(arrays.weights);
    CHECK(cudaMemcpy(tokens, arrays.tokens, sizeof tokens, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(targets, arrays.targets, sizeof targets, cudaMemcpyDeviceToHost));
    double expected = reference_loss();
    printf("the loss is %f, and %f on the CPU\n", loss, expected);
    int failures = !(fabs(loss - expected) < 0.002 * expected);
    for (int kind = 0; kind < PARAMETER_KINDS; kind++) {
        for (int copy = 0; copy < parameter_of(&shape, kind).copies; copy++) {
            double error = gradient_error(gradients, kind, copy, expected);
            printf("kind %d, copy %d: the gradient is off by %.4f\n", kind, copy, error);
            failures += !(error < 0.02);
        }
    }
    free(gradients);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
