// Its pointer is in a struct, so only a probe can check it.
struct Buffer {
    float *values;
};

__global__ void invert(Buffer buffer) {
    buffer.values[threadIdx.x] = 1 / (float)threadIdx.x;
}
