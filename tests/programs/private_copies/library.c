// One of several libraries with the same hooked functions. Each answers with its own number, and
// none uses a GPU.
int curandCreateGenerator(void **generator, int type) {
    *generator = (void *)(long)(COPY + type);
    return 0;
}

// Its hook is a row of data, and the one above is a C function.
int cublasSscal_v2(void *handle, int count, const float *factor, float *vector, int stride) {
    (void)handle, (void)count, (void)factor, (void)stride;
    *vector = COPY;
    return 0;
}
