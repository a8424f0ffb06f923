// The source of the sample images. Its multiply and add are left for ptxas to fuse.
extern "C" __global__ void descend(float *weights, const float *gradients, float rate) {
    weights[threadIdx.x] -= rate * gradients[threadIdx.x];
}
