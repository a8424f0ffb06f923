// During capture, cuBLAS takes its workspace from a stream-ordered pool unless it was given one.
// That puts memory nodes in the graph, and such a graph cannot have a shadow. So firstnan lends the
// library ordinary memory instead. The graph owns that memory until the graph and all its copies
// are gone.
#ifndef FIRSTNAN_INJECT_GRAPHS_SCRATCH_H
#define FIRSTNAN_INJECT_GRAPHS_SCRATCH_H

#include <cuda.h>
#include <stdbool.h>

// These return false if the call should go to the driver after all.
bool scratch_lend(CUdeviceptr *address, size_t bytes, CUstream stream);
bool scratch_take_back(CUdeviceptr address, CUstream stream);

#endif
