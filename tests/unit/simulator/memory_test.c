// Bounds, lifetimes, and every shape of copy and memset.
#include "tests/unit/simulator/fixture.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#define GRANULE ((size_t)2 << 20)

static void set_up(void) {
    collect_complaints();
    device_start();
}

TestSuite(memory, .init = set_up);

static void dereference_device_memory(void) {
    device_start();
    *(volatile char *)device_bytes(64) = 1;
}

Test(host, cannot_dereference_device_memory) {
    int status = in_child(dereference_device_memory);
    cr_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

Test(memory, bounds_are_exact_and_the_error_is_sticky) {
    CUdeviceptr block = device_bytes(11);
    char host[12];
    GIVES(cuMemcpyDtoH(host, block, 12), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemsetD8(block + 1, 0, 11), CUDA_ERROR_INVALID_VALUE);
    OK(launch("store", NULL, block + 4, 1));
    OK(cuCtxSynchronize());
    OK(launch("store", NULL, block + 8, 1));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    GIVES(cuMemAlloc(&block, 1), CUDA_ERROR_ILLEGAL_ADDRESS);
    GIVES(cuStreamQuery(NULL), CUDA_ERROR_ILLEGAL_ADDRESS);
    assert_contains(complaints(), "kernel store failed");
}

Test(memory, a_misaligned_access_faults) {
    OK(launch("store", NULL, device_bytes(16) + 2, 1));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_MISALIGNED_ADDRESS);
}

Test(memory, a_kernel_reaches_host_memory_only_while_it_is_registered) {
    static unsigned word;
    CUdeviceptr address = 0;
    OK(cuMemHostRegister(&word, sizeof word, CU_MEMHOSTREGISTER_DEVICEMAP));
    GIVES(cuMemHostRegister(&word, 1, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    OK(cuMemHostGetDevicePointer(&address, &word, 0));
    OK(launch("store", NULL, address, 5));
    OK(cuMemHostUnregister(&word));
    cr_assert_eq(word, 5);
    OK(launch("store", NULL, address, 6));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(memory, a_plain_free_waits_for_queued_work) {
    CUdeviceptr word = device_bytes(4);
    OK(launch("store", new_stream(CU_STREAM_NON_BLOCKING), word, 1));
    GIVES(cuMemFree(word + 1), CUDA_ERROR_INVALID_VALUE);
    OK(cuMemFree(word));
    OK(cuCtxSynchronize());
    GIVES(cuMemFree(word), CUDA_ERROR_INVALID_VALUE);
}

static CUdeviceptr pooled_word(CUstream stream) {
    test_module();
    CUdeviceptr word = 0;
    OK(cuMemAllocAsync(&word, 4, stream));
    return word;
}

Test(memory, pooled_memory_does_not_exist_before_its_stream_gets_there) {
    CUstream user = new_stream(CU_STREAM_NON_BLOCKING);
    OK(launch("store", user, pooled_word(NULL), 1));
    GIVES(cuStreamSynchronize(user), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(memory, work_whose_pooled_memory_was_freed_under_it_faults) {
    CUstream user = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr word = pooled_word(NULL);
    OK(launch("store", NULL, word, 1));
    cr_assert_eq(read_word(word), 1);
    OK(launch("store", user, word, 2));
    OK(cuMemFreeAsync(word, NULL));
    OK(cuStreamSynchronize(NULL));
    GIVES(cuStreamSynchronize(user), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static CUdeviceptr map_two_granules(CUmemAccess_flags access) {
    CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = device};
    CUdeviceptr base = 0;
    OK(cuMemAddressReserve(&base, 3 * GRANULE, 0, 0, 0));
    for (size_t i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle handle = 0;
        OK(cuMemCreate(&handle, GRANULE, &properties, 0));
        OK(cuMemMap(base + i * GRANULE, GRANULE, 0, handle, 0));
        OK(cuMemRelease(handle));
    }
    OK(cuMemSetAccess(base, 2 * GRANULE, &(CUmemAccessDesc){device, access}, 1));
    return base;
}

Test(memory, mappings_adjoin_and_unmapping_does_not_wait) {
    CUdeviceptr base = map_two_granules(CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    OK(cuMemsetD32(base + GRANULE - 4, 9, 2));
    cr_assert_eq(read_word(base + GRANULE), 9);
    GIVES(cuMemsetD32(base + 2 * GRANULE - 4, 9, 2), CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemAddressFree(base, 3 * GRANULE), CUDA_ERROR_INVALID_VALUE);
    OK(launch("store", NULL, base, 1));
    OK(cuMemUnmap(base, 2 * GRANULE));
    OK(cuMemAddressFree(base, 3 * GRANULE));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(memory, a_read_only_mapping_cannot_be_written) {
    CUdeviceptr base = map_two_granules(CU_MEM_ACCESS_FLAGS_PROT_READ);
    cr_assert_eq(read_word(base), 0);
    OK(launch("store", NULL, base, 1));
    GIVES(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(memory, an_address_tells_its_range_and_kind) {
    CUdeviceptr block = device_bytes(100);
    CUdeviceptr base = 0;
    size_t size = 0;
    OK(cuMemGetAddressRange(&base, &size, block + 99));
    cr_assert(base == block && size == 100);
    GIVES(cuMemGetAddressRange(&base, &size, block + 100), CUDA_ERROR_NOT_FOUND);
    unsigned value = 0;
    OK(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)pinned_word()));
    cr_assert_eq(value, CU_MEMORYTYPE_HOST);
    GIVES(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (uintptr_t)&value),
          CUDA_ERROR_INVALID_VALUE);
    OK(cuMemAllocManaged(&base, 4, CU_MEM_ATTACH_GLOBAL));
    OK(cuPointerGetAttribute(&value, CU_POINTER_ATTRIBUTE_IS_MANAGED, base));
    cr_assert_eq(value, 1);
}

Test(memory, an_async_copy_reads_pageable_memory_at_once_and_pinned_memory_late) {
    CUdeviceptr words = device_bytes(8);
    unsigned pageable = 1;
    volatile unsigned *pinned = pinned_word();
    *pinned = 1;
    OK(cuMemcpyHtoDAsync(words, &pageable, 4, NULL));
    OK(cuMemcpyHtoDAsync(words + 4, (void *)pinned, 4, NULL));
    pageable = *pinned = 2;
    cr_assert_eq(read_word(words), 1);
    cr_assert_eq(read_word(words + 4), pageable);
    OK(cuMemcpyDtoHAsync((void *)pinned, words, 4, NULL));
    cr_assert_eq(*pinned, 2);
    OK(cuMemcpyDtoHAsync(&pageable, words, 4, NULL));
    cr_assert(pageable == 1 && *pinned == 1);
}

enum {
    SIDE = 8
};
typedef unsigned char Cube[SIDE][SIDE][SIDE];

static void copy_random_box(Cube source, Cube expected, CUdeviceptr device) {
    CUDA_MEMCPY3D copy = {.srcXInBytes = random_below(4),
                          .srcY = random_below(4),
                          .srcZ = random_below(4),
                          .srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = source,
                          .srcPitch = SIDE,
                          .srcHeight = SIDE,
                          .dstXInBytes = random_below(4),
                          .dstY = random_below(4),
                          .dstZ = random_below(4),
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = device,
                          .dstPitch = SIDE,
                          .dstHeight = SIDE,
                          .WidthInBytes = random_below(6),
                          .Height = random_below(6),
                          .Depth = random_below(6)};
    OK(random_below(2) ? cuMemcpy3D(&copy) : cuMemcpy3DAsync(&copy, NULL));
    for (size_t z = 0; z < copy.Depth; z++) {
        for (size_t y = 0; y < copy.Height; y++) {
            memcpy(&expected[copy.dstZ + z][copy.dstY + y][copy.dstXInBytes],
                   &source[copy.srcZ + z][copy.srcY + y][copy.srcXInBytes], copy.WidthInBytes);
        }
    }
}

static void set_random_area(Cube expected, CUdeviceptr device) {
    size_t z = random_below(SIDE);
    size_t width = random_below(SIDE / 2 + 1);
    size_t height = random_below(SIDE + 1);
    unsigned short value = random_below(1 << 16);
    OK(cuMemsetD2D16Async(device + z * SIDE * SIDE, SIDE, value, width, height, NULL));
    for (size_t i = 0; i < width * height; i++) {
        memcpy(&expected[z][i / width][i % width * sizeof value], &value, sizeof value);
    }
}

Test(memory, shaped_copies_and_memsets_match_a_model) {
    Cube source;
    Cube expected = {0};
    Cube actual;
    for (size_t i = 0; i < sizeof source; i++) {
        ((unsigned char *)source)[i] = random_below(256);
    }
    CUdeviceptr device = device_bytes(sizeof expected);
    for (int round = 0; round < 200; round++) {
        copy_random_box(source, expected, device);
        set_random_area(expected, device);
        OK(cuMemcpyDtoH(actual, device, sizeof actual));
        cr_assert_arr_eq(actual, expected, sizeof actual, "round %d", round);
    }
}

#if CUDA_VERSION >= 13000
Test(memory, a_batch_is_checked_whole_and_needs_a_real_stream) {
    CUdeviceptr words = device_bytes(8);
    unsigned values[] = {3, 4};
    CUdeviceptr to[] = {words + 4, words};
    CUdeviceptr from[] = {(uintptr_t)&values[0], (uintptr_t)&values[1]};
    CUmemcpyAttributes order = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    CUstream stream = new_stream(0);
    size_t first = 0;
    GIVES(cuMemcpyBatchAsync(to, from, (size_t[]){4, 4}, 2, &order, &first, 1, NULL),
          CUDA_ERROR_INVALID_VALUE);
    GIVES(cuMemcpyBatchAsync(to, from, (size_t[]){4, 9}, 2, &order, &first, 1, stream),
          CUDA_ERROR_INVALID_VALUE);
    cr_assert_eq(read_word(words + 4), 0);
    OK(cuMemcpyBatchAsync(to, from, (size_t[]){4, 4}, 2, &order, &first, 1, stream));
    cr_assert(read_word(words) == 4 && read_word(words + 4) == 3);
}
#endif
