// Under capture, cuBLAS takes its workspace from a stream-ordered pool unless it was given one.
// That puts memory nodes in the graph, and such a graph can have no shadow. So it is lent ordinary
// memory instead, which its graph owns until that and all its copies are gone.
#ifndef FIRSTNAN_INJECT_GRAPHS_SCRATCH_H
#define FIRSTNAN_INJECT_GRAPHS_SCRATCH_H

#include <cuda.h>
#include <stdbool.h>

// Each is false if the driver should get the call after all.
bool scratch_lend(CUdeviceptr *address, size_t bytes, CUstream stream);
bool scratch_take_back(CUdeviceptr address, CUstream stream);

#endif
