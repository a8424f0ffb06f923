// Usage: timed_gpt2 off|0|1|vectorised LAYERS WIDTH HEADS VOCABULARY CONTEXT BATCH STEPS
// Times training under that per-tensor checker, with STEPS steps in each sample.
// With `fit` in place of the checker, it halves BATCH until the model fits the device's free
// memory, and prints it.
#include "tests/benchmark/gpt2/model.h"
#include "tests/benchmark/timing.h"

static float run_step(void *unused) {
    (void)unused;
    float loss = model_find_gradients();
    model_update();
    return loss;
}

static int fitting_batch(Shape shape) {
    const size_t spare_bytes = (size_t)1 << 30; // This is for cuBLASLt, firstnan and rounding.
    size_t free_bytes, total_bytes;
    CHECK(cudaMemGetInfo(&free_bytes, &total_bytes));
    while (model_bytes(&shape) + spare_bytes > free_bytes && shape.batch > 1) {
        shape.batch /= 2;
    }
    return shape.batch;
}

int main(int argc, char **argv) {
    int sizes[6];
    for (int i = 0; i < 6; i++) {
        sizes[i] = (int)positive_argument(argc, argv, 2 + i);
    }
    Shape shape = {sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5]};
    if (strcmp(argv[1], "fit") == 0) {
        printf("%d\n", fitting_batch(shape));
        return EXIT_SUCCESS;
    }
    long steps = positive_argument(argc, argv, 8);
    model_create(&shape, per_tensor_check_level(argv[1]));
    time_training(run_step, NULL, steps);
    per_tensor_check_finish();
    return EXIT_SUCCESS;
}
