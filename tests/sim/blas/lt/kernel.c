// Applies an epilogue in the order that the cuBLAS manual gives: bias, auxiliary output,
// activation, largest magnitude, scale.
#include "tests/sim/blas/lt/kernel.h"

#include "tests/sim/common/launcher.h"
#include "tests/sim/common/support.h"

#include <math.h>
#include <stdlib.h>

static const double GELU_SLOPE = 0.7978845608028654; // sqrt(2 / pi)
static const double GELU_CUBIC = 0.044715;

typedef struct {
    NativeDevice *device;
    const Matmul *matmul;
    int64_t batch;
    double d_amax, aux_amax;
} Pass;

#define FOR_EACH_ELEMENT(dense)                                                                    \
    for (int64_t column = 0; column < (dense)->columns; column++)                                  \
        for (int64_t row = 0; row < (dense)->rows; row++)

static double gelu_tanh(double x) {
    return tanh(GELU_SLOPE * (x + GELU_CUBIC * x * x * x));
}

static double gelu_derivative(double x) {
    double t = gelu_tanh(x);
    return (1 + t) / 2 + x / 2 * (1 - t * t) * GELU_SLOPE * (1 + 3 * GELU_CUBIC * x * x);
}

static double load_scale(const Pass *pass, const void *address) {
    float scale = 1;
    if (address) {
        pass->device->read(pass->device, (uintptr_t)address, &scale, sizeof scale, sizeof scale);
    }
    return scale;
}

static void store_amax(const Pass *pass, const void *address, double value) {
    float amax = (float)value;
    if (address) {
        pass->device->write(pass->device, (uintptr_t)address, &amax, sizeof amax, sizeof amax);
    }
}

static void store_scaled(const Pass *pass, const Matrix *matrix, Dense dense,
                         const void *scale_address, double *amax) {
    double scale = load_scale(pass, scale_address);
    FOR_EACH_ELEMENT(&dense) {
        *amax = fmax(*amax, fabs(dense_at(&dense, row, column)->real));
        dense_at(&dense, row, column)->real *= scale;
    }
    dense_store(pass->device, matrix, pass->batch, dense);
}

static void add_bias(const Pass *pass, Dense *d) {
    Dense bias = dense_load(pass->device, &pass->matmul->bias, pass->batch);
    FOR_EACH_ELEMENT(d) {
        dense_at(d, row, column)->real += bias.values[row].real;
    }
    free(bias.values);
}

static void store_row_sums(const Pass *pass, const Dense *source) {
    Dense sums = dense_new(source->rows, 1);
    FOR_EACH_ELEMENT(source) {
        sums.values[row].real += dense_at(source, row, column)->real;
    }
    dense_store(pass->device, &pass->matmul->bias, pass->batch, sums);
}

static void store_operand_sums(const Pass *pass, Matrix operand) {
    Dense source = dense_load(pass->device, &operand, pass->batch);
    store_row_sums(pass, &source);
    free(source.values);
}

static void apply_relu(const Pass *pass, Dense *d) {
    const Matrix *aux = &pass->matmul->aux;
    Dense mask = dense_new((d->rows + 7) / 8, d->columns);
    FOR_EACH_ELEMENT(d) {
        double *value = &dense_at(d, row, column)->real;
        Number *byte = dense_at(&mask, row / 8, column);
        byte->real = (int8_t)((int)byte->real | (*value > 0) << row % 8);
        *value = fmax(*value, 0);
    }
    if (pass->matmul->epilogue & EPILOGUE_AUX) {
        dense_store(pass->device, aux, pass->batch, mask);
    } else {
        free(mask.values);
    }
}

static void apply_gelu(Pass *pass, Dense *d) {
    if (pass->matmul->epilogue & EPILOGUE_AUX) {
        Dense input = {d->rows, d->columns,
                       sim_clone(d->values, d->rows * d->columns * sizeof(Number))};
        store_scaled(pass, &pass->matmul->aux, input, pass->matmul->aux_scale, &pass->aux_amax);
    }
    FOR_EACH_ELEMENT(d) {
        double *value = &dense_at(d, row, column)->real;
        *value *= (1 + gelu_tanh(*value)) / 2;
    }
}

static void apply_gradient(const Pass *pass, Dense *d) {
    Dense aux = dense_load(pass->device, &pass->matmul->aux, pass->batch);
    FOR_EACH_ELEMENT(d) {
        double *value = &dense_at(d, row, column)->real;
        if (pass->matmul->epilogue & EPILOGUE_GELU_GRADIENT) {
            *value *= gelu_derivative(dense_at(&aux, row, column)->real);
        } else if (!((int)dense_at(&aux, row / 8, column)->real >> row % 8 & 1)) {
            *value = 0;
        }
    }
    free(aux.values);
}

static void apply_epilogue(Pass *pass, Dense *d) {
    unsigned epilogue = pass->matmul->epilogue;
    if (epilogue & EPILOGUE_BIAS) {
        add_bias(pass, d);
    }
    if (epilogue & EPILOGUE_RELU) {
        apply_relu(pass, d);
    } else if (epilogue & EPILOGUE_GELU) {
        apply_gelu(pass, d);
    } else if (epilogue & (EPILOGUE_RELU_GRADIENT | EPILOGUE_GELU_GRADIENT)) {
        apply_gradient(pass, d);
    }
    if (epilogue & EPILOGUE_BIAS_GRADIENT) {
        store_row_sums(pass, d);
    } else if (epilogue & EPILOGUE_SUM_A) {
        store_operand_sums(pass, pass->matmul->gemm.a);
    } else if (epilogue & EPILOGUE_SUM_B) {
        store_operand_sums(pass, matrix_transposed(pass->matmul->gemm.b));
    }
}

static int32_t load_size(const Pass *pass, const int32_t *sizes) {
    int32_t size = 0;
    pass->device->read(pass->device, (uintptr_t)&sizes[pass->batch], &size, sizeof size,
                       sizeof size);
    return size;
}

static void take_group_shapes(const Pass *pass, Gemm *gemm) {
    Matrix *matrices[] = {&gemm->a, &gemm->b, &gemm->c, &gemm->d};
    for (size_t i = 0; i < COUNT_OF(matrices) && pass->matmul->groups[i].rows; i++) {
        const GroupShapes *shapes = &pass->matmul->groups[i];
        Matrix stored = matrix_column_major(
            (const void *)matrices[i]->address, matrices[i]->type, load_size(pass, shapes->rows),
            load_size(pass, shapes->columns), load_size(pass, shapes->leading));
        stored.indirect = true;
        *matrices[i] = gemm_operand(stored, shapes->operation);
    }
}

static void run_matmul(NativeDevice *device, const void *params) {
    Matmul own = *(const Matmul *)params;
    const Matmul *matmul = &own;
    Pass pass = {.device = device, .matmul = matmul};
    double product_scale = load_scale(&pass, matmul->a_scale) * load_scale(&pass, matmul->b_scale);
    double c_scale = load_scale(&pass, matmul->c_scale);
    for (; pass.batch < matmul->gemm.batches && !device->failed; pass.batch++) {
        take_group_shapes(&pass, &own.gemm);
        Dense d = gemm_compute(device, &matmul->gemm, pass.batch, product_scale, c_scale);
        bool plant_nan = device->plant_nan; // it belongs in D, not in what the epilogue stores
        device->plant_nan = false;
        apply_epilogue(&pass, &d);
        device->plant_nan = plant_nan;
        store_scaled(&pass, &matmul->gemm.d, d, matmul->d_scale, &pass.d_amax);
    }
    store_amax(&pass, matmul->d_amax, pass.d_amax);
    store_amax(&pass, matmul->aux_amax, pass.aux_amax);
}

static const NativeKernel kernel = {"sim_cublaslt_gemm", sizeof(Matmul), run_matmul};

const NativeCode launcher_code = {NATIVE_MAGIC, &kernel, 1};
