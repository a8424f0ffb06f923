// Empty on purpose: clang's CUDA wrapper includes this header of cuRAND, which may be absent.
