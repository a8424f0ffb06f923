// A multilayer perceptron on the GPU. A failed CUDA call ends the program.
#ifndef EXAMPLE_NETWORK_H
#define EXAMPLE_NETWORK_H

#include "tool/example/options.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Network Network;

// Draws the initial weights from the C library's rand48 generator.
Network *network_create(const Options *options);
void network_destroy(Network *network);

// Takes one batch from host memory and returns its mean loss.
float network_forward(Network *network, const float *features, const int *labels);
void network_backward(Network *network);
void network_update(Network *network, int step); // steps count from 1

#ifdef __cplusplus
}
#endif

#endif
