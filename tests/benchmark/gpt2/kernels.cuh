// The model's kernels. They mix the styles that trainers have: 16-byte packs and single elements,
// a thread, a warp or a block for each row, and work in place. None uses a float atomic, so every
// run has the same losses. A name that begins with d_ is the loss's gradient.
#ifndef FIRSTNAN_TESTS_BENCHMARK_GPT2_KERNELS_CUH
#define FIRSTNAN_TESTS_BENCHMARK_GPT2_KERNELS_CUH

#include "tests/benchmark/gpt2/device.cuh"
#include "tests/benchmark/gpt2/shape.h"

constexpr int PACKS_PER_LANE = MOST_WIDTH / (WARP * PACK), CLASSIFIER_WARPS = 32;

// Draws each weight evenly from within `reach` of `centre`.
__global__ void initialise(float *masters, bf16 *weights, size_t first, size_t count, float centre,
                           float reach) {
    if (thread_index() < count) {
        size_t i = first + thread_index();
        unsigned long long bits = (i + 1) * 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
        float value = centre + reach * ((float)(bits >> 40) / (1 << 23) - 1);
        masters[i] = value;
        weights[i] = __float2bfloat16(value);
    }
}

__global__ void embed(bf16 *out, const int *tokens, const bf16 *token_table,
                      const bf16 *position_table, int rows, int context, int width) {
    int i = (int)thread_index() * PACK, row = i / width, column = i % width;
    if (row < rows) {
        store_pack(out + i, load_pack(token_table + (size_t)tokens[row] * width + column) +
                                load_pack(position_table + i % (context * width)));
    }
}

// The thread of a token's first row adds up all of that token's rows, which `next_rows` links.
__global__ void embed_tokens_backward(bf16 *d_table, const bf16 *d_out, const int *tokens,
                                      const int *first_rows, const int *next_rows, int rows,
                                      int width) {
    int i = (int)thread_index() * PACK, row = i / width, column = i % width;
    if (row < rows && first_rows[tokens[row]] == row) {
        bf16 *to = d_table + (size_t)tokens[row] * width + column;
        Pack sum = load_pack(to);
        for (; row >= 0; row = next_rows[row]) {
            sum = sum + load_pack(d_out + (size_t)row * width + column);
        }
        store_pack(to, sum);
    }
}

__global__ void embed_positions_backward(bf16 *d_table, const bf16 *d_out, int batch, int count) {
    int i = (int)thread_index() * PACK;
    if (i < count) {
        Pack sum = load_pack(d_table + i);
        for (size_t sequence = 0; sequence < batch; sequence++) {
            sum = sum + load_pack(d_out + sequence * count + i);
        }
        store_pack(d_table + i, sum);
    }
}

// Calls `work` for each pack of a row that this lane holds, with its number and its first column.
template <typename Work>
__device__ void for_own_packs(int width, Work work) {
#pragma unroll
    for (int pack = 0; pack < PACKS_PER_LANE; pack++) {
        int column = (pack * WARP + lane()) * PACK;
        if (column < width) {
            work(pack, column);
        }
    }
}

// A warp takes a row. If there is a branch, it first adds that to the residual and stores the sum.
__global__ void layer_norm(bf16 *out, float *means, float *inverse_deviations, bf16 *sums,
                           const bf16 *residual, const bf16 *branch, const bf16 *norm, int width) {
    size_t row = thread_index() / WARP, start = row * width;
    Pack values[PACKS_PER_LANE];
    float sum = 0, squares = 0;
    for_own_packs(width, [&](int pack, int column) {
        values[pack] = load_pack(residual + start + column);
        if (branch) {
            values[pack] = values[pack] + load_pack(branch + start + column);
            store_pack(sums + start + column, values[pack]);
        }
        for (float value : values[pack].at) {
            sum += value;
        }
    });
    float mean = across_lanes<Sum>(sum) / (float)width;
    for_own_packs(width, [&](int pack, int) {
        for (float &value : values[pack].at) {
            value -= mean;
            squares += value * value;
        }
    });
    float inverse_deviation = rsqrtf(across_lanes<Sum>(squares) / (float)width + 1e-5f);
    for_own_packs(width, [&](int pack, int column) {
        Pack scale = load_pack(norm + column);
        for (int i = 0; i < PACK; i++) {
            values[pack].at[i] *= inverse_deviation * scale.at[i];
        }
        store_pack(out + start + column, values[pack] + load_pack(norm + width + column));
    });
    if (lane() == 0) {
        means[row] = mean;
        inverse_deviations[row] = inverse_deviation;
    }
}

// Every thread of the block must call this, since it holds barriers.
__device__ inline void store_block_sums(float *partials, const Pack &own, int column, int width) {
    for (int i = 0; i < PACK; i++) {
        float sum = across_warps<Sum>(own.at[i]);
        if (warp() == 0 && column < width) {
            partials[column + i] = sum;
        }
    }
}

// Adds to `d_residual`. Each block leaves its share of the norm's own gradient in `partials`.
__global__ void __launch_bounds__(THREADS, 2)
    layer_norm_backward(bf16 *d_residual, float *partials, const bf16 *d_out, const bf16 *in,
                        const float *means, const float *inverse_deviations, const bf16 *norm,
                        int rows, int width) {
    Pack d_scales[PACKS_PER_LANE] = {}, d_shifts[PACKS_PER_LANE] = {};
    for (size_t row = thread_index() / WARP; row < rows; row += (size_t)gridDim.x * WARPS) {
        size_t start = row * width;
        float mean = means[row], inverse_deviation = inverse_deviations[row], sum = 0, dot = 0;
        Pack units[PACKS_PER_LANE], d_units[PACKS_PER_LANE];
        for_own_packs(width, [&](int pack, int column) {
            Pack x = load_pack(in + start + column), d = load_pack(d_out + start + column),
                 scale = load_pack(norm + column);
            for (int i = 0; i < PACK; i++) {
                float unit = units[pack].at[i] = (x.at[i] - mean) * inverse_deviation;
                float d_unit = d_units[pack].at[i] = d.at[i] * scale.at[i];
                d_scales[pack].at[i] += d.at[i] * unit;
                d_shifts[pack].at[i] += d.at[i];
                sum += d_unit;
                dot += d_unit * unit;
            }
        });
        sum = across_lanes<Sum>(sum) / (float)width;
        dot = across_lanes<Sum>(dot) / (float)width;
        for_own_packs(width, [&](int pack, int column) {
            Pack d = load_pack(d_residual + start + column);
            for (int i = 0; i < PACK; i++) {
                d.at[i] +=
                    (d_units[pack].at[i] - sum - units[pack].at[i] * dot) * inverse_deviation;
            }
            store_pack(d_residual + start + column, d);
        });
    }
    partials += (size_t)blockIdx.x * 2 * width;
    for_own_packs(MOST_WIDTH, [&](int pack, int column) {
        store_block_sums(partials, d_scales[pack], column, width);
        store_block_sums(partials + width, d_shifts[pack], column, width);
    });
}

// Each row of the grid leaves its share of the columns' sums in `partials`.
__global__ void bias_backward(float *partials, const bf16 *d_out, int rows, int width) {
    int column = ((int)blockIdx.x * WARP + lane()) * PACK;
    Pack sum = {};
    if (column < width) {
#pragma unroll 4
        for (unsigned row = blockIdx.y * WARPS + warp(); row < rows; row += gridDim.y * WARPS) {
            sum = sum + load_pack(d_out + (size_t)row * width + column);
        }
    }
    store_block_sums(partials + (size_t)blockIdx.y * width, sum, column, width);
}

__global__ void add_partials(bf16 *gradient, const float *partials, int shares, int width) {
    int column = (int)blockIdx.x * WARP + lane();
    float sum = 0;
    if (column < width) {
        for (int share = warp(); share < shares; share += WARPS) {
            sum += partials[share * width + column];
        }
    }
    sum = across_warps<Sum>(sum);
    if (warp() == 0 && column < width) {
        gradient[column] = __float2bfloat16(__bfloat162float(gradient[column]) + sum);
    }
}

// Copies between [sequence][position][part][head][channel] and
// [part][sequence][head][position][channel]. A part has `count` elements.
template <int PARTS, bool TO_HEADS>
__global__ void permute(bf16 *out, const bf16 *in, unsigned count, unsigned context, unsigned heads,
                        unsigned head_width) {
    unsigned i = thread_index(), channel = i % head_width, position = i / head_width % context,
             matrix = i / head_width / context, row = matrix / heads * context + position;
    if (i < count) {
        for (unsigned part = 0; part < PARTS; part++) {
            unsigned by_row =
                ((row * PARTS + part) * heads + matrix % heads) * head_width + channel;
            unsigned by_head = part * count + i;
            out[TO_HEADS ? by_head : by_row] = in[TO_HEADS ? by_row : by_head];
        }
    }
}

// A warp takes a row, and writes only up to the diagonal. The rest of `out` stays zero.
__global__ void causal_softmax(bf16 *out, const bf16 *scores, int context, float scale) {
    unsigned row = blockIdx.x * WARPS + warp();
    size_t start = (size_t)row * context;
    int visible = (int)(row % context) + 1;
    Exponentials own = sum_exponentials(scores + start, visible, scale, lane(), WARP);
    float largest = across_lanes<Max>(own.largest);
    float share = 1 / across_lanes<Sum>(own.sum * expf(own.largest - largest));
    for (int i = lane(); i < visible; i += WARP) {
        float score = __bfloat162float(__ldcs(scores + start + i)) * scale;
        __stcs(out + start + i, __float2bfloat16(expf(score - largest) * share));
    }
}

// Turns the gradient of the attention into that of the scores, in place.
__global__ void causal_softmax_backward(bf16 *gradient, const bf16 *attention, int context,
                                        float scale) {
    unsigned row = blockIdx.x * WARPS + warp();
    gradient += (size_t)row * context;
    attention += (size_t)row * context;
    int visible = (int)(row % context) + 1;
    float dot = 0;
    for (int i = lane(); i < visible; i += WARP) {
        dot += __bfloat162float(attention[i]) * __bfloat162float(gradient[i]);
    }
    dot = across_lanes<Sum>(dot);
    for (int i = lane(); i < context; i += WARP) {
        float d_score = i < visible ? scale * __bfloat162float(attention[i]) *
                                          (__bfloat162float(gradient[i]) - dot)
                                    : 0;
        __stcs(gradient + i, __float2bfloat16(d_score));
    }
}

constexpr float GELU_LINEAR = 0.7978845608f, GELU_CUBIC = 0.044715f * GELU_LINEAR;

__global__ void gelu(bf16 *out, const bf16 *in, size_t count) {
    size_t first = thread_index() * PACK;
    if (first < count) {
        Pack pack = load_pack(in + first);
        for (float &x : pack.at) {
            x *= (1 + tanhf(x * (GELU_LINEAR + GELU_CUBIC * x * x))) / 2;
        }
        store_pack(out + first, pack);
    }
}

__global__ void gelu_backward(bf16 *gradient, const bf16 *in, size_t count) {
    size_t first = thread_index() * PACK;
    if (first < count) {
        Pack inputs = load_pack(in + first), d = load_pack(gradient + first);
        for (int i = 0; i < PACK; i++) {
            float x = inputs.at[i], t = tanhf(x * (GELU_LINEAR + GELU_CUBIC * x * x));
            d.at[i] *= (1 + t + x * (1 - t * t) * (GELU_LINEAR + 3 * GELU_CUBIC * x * x)) / 2;
        }
        store_pack(gradient + first, d);
    }
}

// A block takes a row: it stores the row's loss, and turns the logits into their gradient.
__global__ void __launch_bounds__(CLASSIFIER_WARPS *WARP)
    cross_entropy(bf16 *logits, float *losses, const int *targets, int vocabulary, int columns) {
    logits += (size_t)blockIdx.x * columns;
    int target = targets[blockIdx.x], thread = (int)threadIdx.x, threads = CLASSIFIER_WARPS * WARP;
    float target_logit = __bfloat162float(logits[target]), weight = 1 / (float)gridDim.x;
    Exponentials own = sum_exponentials(logits, vocabulary, 1, thread, threads);
    float largest = across_lanes<Max>(across_warps<Max, CLASSIFIER_WARPS>(own.largest));
    float sum = across_lanes<Sum>(
        across_warps<Sum, CLASSIFIER_WARPS>(own.sum * expf(own.largest - largest)));
    float log_sum = largest + logf(sum);
    if (thread == 0) {
        losses[blockIdx.x] = (log_sum - target_logit) * weight;
    }
    for (int first = thread * PACK; first < columns; first += threads * PACK) {
        Pack pack = load_pack(logits + first);
        for (int i = 0; i < PACK; i++) {
            float probability = first + i < vocabulary ? expf(pack.at[i] - log_sum) : 0;
            pack.at[i] = (probability - (float)(first + i == target)) * weight;
        }
        store_pack(logits + first, pack);
    }
}

__device__ inline void store_block_total(float *totals, float own) {
    float total = across_lanes<Sum>(across_warps<Sum>(own));
    if (threadIdx.x == 0) {
        totals[blockIdx.x] = total;
    }
}

__global__ void sum_squares(float *partials, const bf16 *values, size_t count) {
    float sum = 0;
    for (size_t i = thread_index() * PACK; i < count; i += (size_t)gridDim.x * THREADS * PACK) {
        for (float value : load_pack(values + i).at) {
            sum += value * value;
        }
    }
    store_block_total(partials, sum);
}

// It is launched as one block.
__global__ void sum_all(float *total, const float *values, int count) {
    float sum = 0;
    for (unsigned i = threadIdx.x; i < count; i += THREADS) {
        sum += values[i];
    }
    store_block_total(total, sum);
}

constexpr float BETA1 = 0.9f, BETA2 = 0.95f;

__global__ void adamw(bf16 *weights, float *masters, float *means, float *variances,
                      const bf16 *gradients, size_t count, float rate, float decay, float clipping,
                      float mean_correction, float variance_correction) {
    size_t i = thread_index();
    if (i < count) {
        float gradient = __bfloat162float(gradients[i]) * clipping, master = masters[i];
        float mean = BETA1 * means[i] + (1 - BETA1) * gradient;
        float variance = BETA2 * variances[i] + (1 - BETA2) * gradient * gradient;
        master -= rate * (mean * mean_correction / (sqrtf(variance * variance_correction) + 1e-8f) +
                          decay * master);
        means[i] = mean;
        variances[i] = variance;
        masters[i] = master;
        weights[i] = __float2bfloat16(master);
    }
}

#endif
