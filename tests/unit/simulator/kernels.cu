// The kernels that the simulator's own tests load through the driver API.

extern "C" {

__device__ unsigned variable[2] = {7, 8};

__global__ void store(unsigned *to, unsigned value) {
    *to = value;
}

// Adds a decimal digit to a number, which then shows the order in which launches ran.
__global__ void append(unsigned *number, unsigned digit) {
    *number = *number * 10 + digit;
}

__global__ void count(unsigned *counter) {
    atomicAdd(counter, 1U);
}

__global__ void halve(float *values) {
    values[threadIdx.x] /= 2;
}

__global__ void add_variable(unsigned *to) {
    *to = variable[0] + variable[1];
}

__global__ void __launch_bounds__(64) bounded(unsigned *to) {
    __shared__ unsigned values[64];
    values[threadIdx.x] = threadIdx.x;
    __syncthreads();
    *to = values[blockDim.x - 1];
}

// Keeps 100 values alive at once, so that it needs more than the 64 registers of a full block.
__global__ void hungry(volatile float *values) {
    float held[100];
#pragma unroll
    for (int i = 0; i < 100; i++) {
        held[i] = *values;
    }
#pragma unroll
    for (int i = 0; i < 100; i++) {
        *values = held[i];
    }
}
}
