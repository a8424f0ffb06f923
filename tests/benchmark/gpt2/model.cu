#include "tests/benchmark/gpt2/model.h"

#include <err.h>
#include <initializer_list>
#include <limits.h>

#include "tests/benchmark/gpt2/gemm.h"
#include "tests/benchmark/gpt2/kernels.cuh"
#include "tests/programs/support.h"

// The backward pass needs these arrays from each norm and each layer.
struct Norm {
    bf16 *in, *out;
    float *means, *inverse_deviations;
};

struct Layer {
    bf16 *qkv, *attention, *attended, *raised;
};

struct Totals {
    float loss, squared_gradients;
};

// The host makes a batch in one array of this layout, and uploads it whole.
struct Batch {
    int *tokens, *targets, *next_rows, *first_rows;
};

static Shape shape;
static int rows, width, head_width, matrices, logit_columns;
static size_t activations, scores_count, parameters, batch_ints;
static int shares; // This many blocks share the rows of a sum over the batch.

static Norm norms[2 * MOST_LAYERS + 1];
static Layer layers[MOST_LAYERS];
static bf16 *weights, *gradients, *logits, *d_residual;
static bf16 *branch, *by_head, *wide, *activated, *scores; // Every layer reuses these.
static float *masters, *means, *variances, *losses, *partials;
static Totals *device_totals, totals;
static int *device_batch, *host_batch;

static cudaStream_t stream;
static CheckLevel level;
static int updates;

static void set_shape(const Shape *wanted) {
    shape = *wanted;
    width = shape.width;
    head_width = width / shape.heads;
    activations = (size_t)shape.batch * shape.context * width;
    if (shape.layers > MOST_LAYERS || width > MOST_WIDTH || width % (shape.heads * PACK) ||
        shape.context % (2 * PACK) || 4 * activations > INT_MAX) {
        errx(EXIT_FAILURE, "the kernels cannot take a model of this shape");
    }
    rows = shape.batch * shape.context;
    matrices = shape.batch * shape.heads;
    logit_columns = (int)padded(shape.vocabulary);
    scores_count = (size_t)matrices * shape.context * shape.context;
    parameters = parameter_offset(&shape, PARAMETER_KINDS, 0);
    batch_ints = (size_t)3 * rows + shape.vocabulary;

    int multiprocessors, major;
    CHECK(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
    if (major < 8) {
        errx(EXIT_FAILURE, "bf16 needs a GPU of compute capability 8.0 or later");
    }
    shares = 2 * multiprocessors;
}

// Calls `visit` with each device array's pointer and length.
template <typename Visit>
static void for_each_array(Visit visit) {
    for (int i = 0; i <= 2 * shape.layers; i++) {
        visit(norms[i].in, activations);
        visit(norms[i].out, activations);
        visit(norms[i].means, rows);
        visit(norms[i].inverse_deviations, rows);
    }
    for (int i = 0; i < shape.layers; i++) {
        visit(layers[i].qkv, 3 * activations);
        visit(layers[i].attention, scores_count);
        visit(layers[i].attended, activations);
        visit(layers[i].raised, 4 * activations);
    }
    visit(weights, parameters);
    visit(gradients, parameters);
    visit(masters, parameters);
    visit(means, parameters);
    visit(variances, parameters);
    visit(logits, (size_t)rows * logit_columns);
    visit(d_residual, activations);
    visit(branch, activations);
    visit(by_head, activations);
    visit(wide, 4 * activations);
    visit(activated, 4 * activations);
    visit(scores, scores_count);
    visit(losses, rows);
    visit(partials, (size_t)shares * 4 * width);
    visit(device_totals, 1);
    visit(device_batch, batch_ints);
}

static unsigned blocks(size_t count, size_t per_block = THREADS) {
    return (count + per_block - 1) / per_block;
}

template <typename... Parameters, typename... Arguments>
static void launch(void (*kernel)(Parameters...), dim3 grid, Arguments... arguments) {
    kernel<<<grid, THREADS, 0, stream>>>(arguments...);
    CHECK(cudaGetLastError());
}

// A framework checks what an op returns, and not its scratch, so `partials` never comes here.
static void wrote(const bf16 *tensor, size_t count) {
    per_tensor_check(level, tensor, CUDA_R_16BF, (int64_t)count, stream);
}

static void wrote(const float *tensor, size_t count) {
    per_tensor_check(level, tensor, CUDA_R_32F, (int64_t)count, stream);
}

static bf16 *weight(int kind, int copy = 0) {
    return weights + parameter_offset(&shape, kind, copy);
}

static bf16 *gradient(int kind, int copy = 0) {
    return gradients + parameter_offset(&shape, kind, copy);
}

static Batch batch_in(int *ints) {
    size_t count = rows;
    return {ints, ints + count, ints + 2 * count, ints + 3 * count};
}

static Factor transposed(Factor factor) {
    factor.is_transposed = true;
    return factor;
}

static void multiply(const Gemm &gemm) {
    wrote((const bf16 *)gemm.out, gemm_run(&gemm, stream));
}

static void linear(bf16 *out, const bf16 *in, int kind, int layer) {
    Parameter size = parameter_of(&shape, kind);
    multiply({out,
              {in, rows, size.columns, false},
              {weight(kind, layer), size.rows, size.columns, true},
              1,
              kind == TOKEN_TABLE ? nullptr : weight(kind + 1, layer),
              false});
}

static void add_partials_to(bf16 *sums, int count) {
    launch(add_partials, blocks(count, WARP), sums, partials, shares, count);
    wrote(sums, count);
}

static void linear_backward(bf16 *d_in, const bf16 *d_out, const bf16 *in, int kind, int layer) {
    Parameter size = parameter_of(&shape, kind);
    if (kind != TOKEN_TABLE) {
        launch(bias_backward, dim3(blocks(size.rows / PACK, WARP), shares), partials, d_out, rows,
               size.rows);
        add_partials_to(gradient(kind + 1, layer), size.rows);
    }
    Factor d = {d_out, rows, size.rows, false};
    multiply({d_in, d, {weight(kind, layer), size.rows, size.columns, false}, 1, nullptr, false});
    multiply(
        {gradient(kind, layer), transposed(d), {in, rows, size.columns, false}, 1, nullptr, true});
}

// Every norm but the first takes the sum of the previous norm's input and the branch in `branch`.
static void normalise(int index) {
    Norm norm = norms[index];
    launch(layer_norm, rows / WARPS, norm.out, norm.means, norm.inverse_deviations, norm.in,
           index ? norms[index - 1].in : norm.in, index ? branch : nullptr, weight(NORM, index),
           width);
    if (index) {
        wrote(norm.in, activations);
    }
    wrote(norm.out, activations);
    wrote(norm.means, rows);
    wrote(norm.inverse_deviations, rows);
}

// The gradient of the norm's output is in `branch`.
static void normalise_backward(int index) {
    Norm norm = norms[index];
    launch(layer_norm_backward, shares, d_residual, partials, branch, norm.in, norm.means,
           norm.inverse_deviations, weight(NORM, index), rows, width);
    wrote(d_residual, activations);
    add_partials_to(gradient(NORM, index), 2 * width);
}

template <int PARTS, bool TO_HEADS>
static void reorder(bf16 *out, const bf16 *in) {
    launch(permute<PARTS, TO_HEADS>, blocks(activations), out, in, activations, shape.context,
           shape.heads, head_width);
    wrote(out, PARTS * activations);
}

enum Part {
    QUERIES,
    KEYS,
    VALUES
};

static Factor heads_of(const bf16 *array, int part = 0) {
    return {array + part * activations, shape.context, head_width, false};
}

static Factor squares_of(const bf16 *array) {
    return {array, shape.context, shape.context, false};
}

static void multiply_heads(bf16 *out, Factor left, Factor right) {
    multiply({out, left, right, matrices, nullptr, false});
}

static void launch_softmax(void (*kernel)(bf16 *, const bf16 *, int, float), bf16 *out,
                           const bf16 *in) {
    launch(kernel, matrices * shape.context / WARPS, out, in, shape.context,
           1 / sqrtf((float)head_width));
    wrote(out, scores_count);
}

static void launch_gelu(void (*kernel)(bf16 *, const bf16 *, size_t), bf16 *out, const bf16 *in) {
    launch(kernel, blocks(4 * activations / PACK), out, in, 4 * activations);
    wrote(out, 4 * activations);
}

static void layer_forward(int index) {
    Layer layer = layers[index];
    int first_norm = 2 * index;
    linear(wide, norms[first_norm].out, QKV_WEIGHT, index);
    reorder<3, true>(layer.qkv, wide);
    multiply_heads(scores, heads_of(layer.qkv, QUERIES), transposed(heads_of(layer.qkv, KEYS)));
    launch_softmax(causal_softmax, layer.attention, scores);
    multiply_heads(by_head, squares_of(layer.attention), heads_of(layer.qkv, VALUES));
    reorder<1, false>(layer.attended, by_head);
    linear(branch, layer.attended, MIX_WEIGHT, index);
    normalise(first_norm + 1);

    linear(layer.raised, norms[first_norm + 1].out, UP_WEIGHT, index);
    launch_gelu(gelu, activated, layer.raised);
    linear(branch, activated, DOWN_WEIGHT, index);
    normalise(first_norm + 2);
}

static void layer_backward(int index) {
    Layer layer = layers[index];
    int first_norm = 2 * index;
    launch_gelu(gelu, activated, layer.raised); // It is computed again to save memory.
    linear_backward(wide, d_residual, activated, DOWN_WEIGHT, index);
    launch_gelu(gelu_backward, wide, layer.raised);
    linear_backward(branch, wide, norms[first_norm + 1].out, UP_WEIGHT, index);
    normalise_backward(first_norm + 1);

    bf16 *d_qkv = activated;
    linear_backward(branch, d_residual, layer.attended, MIX_WEIGHT, index);
    reorder<1, true>(by_head, branch);
    multiply_heads(scores, heads_of(by_head), transposed(heads_of(layer.qkv, VALUES)));
    multiply_heads(d_qkv + VALUES * activations, transposed(squares_of(layer.attention)),
                   heads_of(by_head));
    launch_softmax(causal_softmax_backward, scores, layer.attention);
    multiply_heads(d_qkv + QUERIES * activations, squares_of(scores), heads_of(layer.qkv, KEYS));
    multiply_heads(d_qkv + KEYS * activations, transposed(squares_of(scores)),
                   heads_of(layer.qkv, QUERIES));
    reorder<3, false>(wide, d_qkv);
    linear_backward(branch, wide, norms[first_norm].out, QKV_WEIGHT, index);
    normalise_backward(first_norm);
}

// Each sequence counts upwards from a random token, which a model can learn.
static void upload_batch() {
    Batch batch = batch_in(host_batch);
    for (int row = 0; row < rows; row++) {
        batch.tokens[row] =
            row % shape.context ? batch.targets[row - 1] : (int)(lrand48() % shape.vocabulary);
        batch.targets[row] = (batch.tokens[row] + 1) % shape.vocabulary;
    }
    memset(batch.first_rows, -1, shape.vocabulary * sizeof(int));
    for (int row = rows - 1; row >= 0; row--) {
        batch.next_rows[row] = batch.first_rows[batch.tokens[row]];
        batch.first_rows[batch.tokens[row]] = row;
    }
    CHECK(cudaMemcpyAsync(device_batch, host_batch, batch_ints * sizeof(int),
                          cudaMemcpyHostToDevice, stream));
}

static void forward(Batch batch) {
    launch(embed, blocks(activations / PACK), norms[0].in, batch.tokens, weight(TOKEN_TABLE),
           weight(POSITION_TABLE), rows, shape.context, width);
    wrote(norms[0].in, activations);
    normalise(0);
    for (int i = 0; i < shape.layers; i++) {
        layer_forward(i);
    }
    int last_norm = 2 * shape.layers;
    linear(logits, norms[last_norm].out, TOKEN_TABLE, 0);
    cross_entropy<<<rows, CLASSIFIER_WARPS * WARP, 0, stream>>>(logits, losses, batch.targets,
                                                                shape.vocabulary, logit_columns);
    CHECK(cudaGetLastError());
    wrote(logits, (size_t)rows * logit_columns);
    wrote(losses, rows);
    launch(sum_all, 1, &device_totals->loss, losses, rows);
}

static void backward(Batch batch) {
    CHECK(cudaMemsetAsync(gradients, 0, parameters * sizeof(bf16), stream));
    CHECK(cudaMemsetAsync(d_residual, 0, activations * sizeof(bf16), stream));
    int last_norm = 2 * shape.layers, positions = shape.context * width;
    linear_backward(branch, logits, norms[last_norm].out, TOKEN_TABLE, 0);
    normalise_backward(last_norm);
    for (int i = shape.layers - 1; i >= 0; i--) {
        layer_backward(i);
    }
    launch(embed_positions_backward, blocks(positions / PACK), gradient(POSITION_TABLE), d_residual,
           shape.batch, positions);
    wrote(gradient(POSITION_TABLE), positions);
    launch(embed_tokens_backward, blocks(activations / PACK), gradient(TOKEN_TABLE), d_residual,
           batch.tokens, batch.first_rows, batch.next_rows, rows, width);
    wrote(gradient(TOKEN_TABLE), (size_t)logit_columns * width);
    launch(sum_squares, 4 * shares, partials, gradients, parameters);
    launch(sum_all, 1, &device_totals->squared_gradients, partials, 4 * shares);
}

static bool is_matrix(int kind) {
    return kind != NORM && parameter_of(&shape, kind).rows > 1;
}

// Matrices get a standard deviation of 0.02, a norm's scales are 1, and the rest stays zero.
static void initialise_weights() {
    for (int kind = 0; kind < PARAMETER_KINDS; kind++) {
        Parameter size = parameter_of(&shape, kind);
        size_t count = (size_t)(is_matrix(kind) ? size.rows : 1) * size.columns;
        for (int copy = 0; copy < size.copies; copy++) {
            launch(initialise, blocks(count), masters, weights,
                   parameter_offset(&shape, kind, copy), count, kind == NORM ? 1.0f : 0.0f,
                   is_matrix(kind) ? 0.02f * sqrtf(3) : 0.0f);
        }
    }
}

size_t model_bytes(const Shape *wanted) {
    set_shape(wanted);
    size_t bytes = 0;
    for_each_array([&](auto *array, size_t count) { bytes += count * sizeof *array; });
    return bytes;
}

ModelArrays model_create(const Shape *wanted, CheckLevel wanted_level) {
    set_shape(wanted);
    level = wanted_level;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaMallocHost(&host_batch, batch_ints * sizeof(int)));
    for_each_array([](auto *&array, size_t count) {
        CHECK(cudaMalloc(&array, count * sizeof *array));
        CHECK(cudaMemsetAsync(array, 0, count * sizeof *array, stream));
    });
    per_tensor_check_prepare(level);
    initialise_weights();
    srand48(1);
    return {weights, gradients, batch_in(device_batch).tokens, batch_in(device_batch).targets};
}

float model_find_gradients(void) {
    upload_batch();
    forward(batch_in(device_batch));
    backward(batch_in(device_batch));
    wrote(&device_totals->loss, 2);
    CHECK(cudaMemcpyAsync(&totals, device_totals, sizeof totals, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    return totals.loss;
}

void model_update(void) {
    updates++;
    float rate = 0.25f / (float)width; // Narrow models need a higher rate to learn as quickly.
    float clipping = 1 / fmaxf(1, sqrtf(totals.squared_gradients));
    for (int kind = 0; kind < PARAMETER_KINDS; kind++) {
        size_t first = parameter_offset(&shape, kind, 0),
               count = parameter_offset(&shape, kind + 1, 0) - first;
        launch(adamw, blocks(count), weights + first, masters + first, means + first,
               variances + first, gradients + first, count, rate, is_matrix(kind) ? 0.1f : 0.0f,
               clipping, 1 / (1 - powf(BETA1, (float)updates)),
               1 / (1 - powf(BETA2, (float)updates)));
        wrote(weights + first, count);
        for (const float *state : {masters, means, variances}) {
            wrote(state + first, count);
        }
    }
}
