// Every CUDA C kernel of these tests, in one module, so that nvcc runs only once for each build.
#define KERNEL extern "C" __global__ void

#include "tests/unit/ptx_interpreter/kernels/collectives.cuh"
#include "tests/unit/ptx_interpreter/kernels/language.cuh"
#include "tests/unit/ptx_interpreter/kernels/numerics.cuh"
#include "tests/unit/ptx_interpreter/kernels/training.cuh"
