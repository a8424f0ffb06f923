// An ordinary CUDA training program, which knows nothing of firstnan. It prints each step's loss
// with all its digits, and these depend only on the flags and the device.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "tool/example/network.h"
#include "tool/example/options.h"
#include "tool/example/task.h"

int main(int argc, char **argv) {
    Options options = options_parse(argc, argv);
    float *features = calloc(options.batch, FEATURES * sizeof *features);
    int *labels = calloc(options.batch, sizeof *labels);
    if (!features || !labels) {
        errx(EXIT_FAILURE, "out of memory");
    }

    srand48(options.seed);
    Task task = task_create();
    Network *network = network_create(&options);
    for (int step = 1; step <= options.steps; step++) {
        for (int i = 0; i < options.batch; i++) {
            labels[i] = task_example(&task, &features[(size_t)i * FEATURES]);
        }
        float loss = network_step(network, features, labels, step);
        printf("step %3d  loss %.9g\n", step, loss);
        fflush(stdout);
    }

    network_destroy(network);
    free(labels);
    free(features);
    return EXIT_SUCCESS;
}
