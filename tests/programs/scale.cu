// The smallest program worth checking: multiplies four ones by each argument in turn, one launch
// each, and prints the result.
#include <cstdio>
#include <cstdlib>

__global__ void scale(float *values, float factor) {
    values[threadIdx.x] *= factor;
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "scale: %s\n", cudaGetErrorString(status));
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    float host[] = {1, 1, 1, 1};
    float *values;
    check(cudaMalloc(&values, sizeof host));
    check(cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice));
    for (int i = 1; i < argc; i++) {
        scale<<<1, 4>>>(values, strtof(argv[i], nullptr));
        check(cudaGetLastError());
    }
    check(cudaMemcpy(host, values, sizeof host, cudaMemcpyDeviceToHost));
    check(cudaFree(values));
    printf("%g\n", host[0]);
}
