// Empty on purpose: clang's CUDA wrapper includes this header, which CUDA 12 removed.
