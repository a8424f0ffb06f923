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

// Learns from one batch in host memory, and returns its mean loss. Steps count from 1.
float network_step(Network *network, const float *features, const int *labels, int step);

#ifdef __cplusplus
}
#endif

#endif
