// Usage: timed_trainer off|0|1|vectorised [the example trainer's options]
// Times the trainer's steps under that per-tensor checker. `timed_trainer device` names the device
// and the driver's version.
#include "tests/benchmark/dispatcher.h"
#include "tests/benchmark/timing.h"
#include "tool/example/network.h"
#include "tool/example/task.h"

enum {
    BATCHES = 16 // made beforehand, since that takes the host longer than a small step does
};

typedef struct {
    Network *network;
    size_t batch;
    float *features;
    int *labels;
    int step;
} Training;

static float run_step(void *data) {
    Training *training = data;
    size_t first = training->step++ % BATCHES * training->batch;
    return network_step(training->network, &training->features[first * FEATURES],
                        &training->labels[first], training->step);
}

static void print_device(void) {
    struct cudaDeviceProp device;
    int version;
    CHECK(cudaGetDeviceProperties(&device, 0));
    CHECK(cudaDriverGetVersion(&version));
    printf("%s, with a driver for CUDA %d.%d\n", device.name, version / 1000, version % 1000 / 10);
}

static void time_trainer(CheckLevel level, const Options *options) {
    size_t examples = (size_t)BATCHES * options->batch;
    Training training = {.batch = options->batch,
                         .features = calloc(examples, FEATURES * sizeof(float)),
                         .labels = calloc(examples, sizeof(int))};
    CHECK(!training.features || !training.labels);
    srand48(options->seed);
    Task task = task_create();
    for (size_t i = 0; i < examples; i++) {
        training.labels[i] = task_example(&task, &training.features[i * FEATURES]);
    }
    training.network = network_create(options);
    dispatcher_set_level(level);
    time_training(run_step, &training, options->steps);
    per_tensor_check_finish();
    network_destroy(training.network);
    free(training.labels);
    free(training.features);
}

int main(int argc, char **argv) {
    CHECK(argc < 2);
    if (strcmp(argv[1], "device") == 0) {
        print_device();
        return EXIT_SUCCESS;
    }
    Options options = options_parse(argc - 1, argv + 1);
    time_trainer(per_tensor_check_level(argv[1]), &options);
    return EXIT_SUCCESS;
}
