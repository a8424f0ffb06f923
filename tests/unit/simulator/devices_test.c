// Several devices: each has its own memory, and reaches another's only when allowed to.
#include "tests/unit/simulator/fixture.h"

static CUcontext first, second;

// The test's kernels are loaded on the first device, which is current.
static void set_up(void) {
    setenv("FIRSTNAN_SIM_DEVICES", "2", true);
    collect_complaints();
    device_start();
    test_module();
    OK(cuCtxGetCurrent(&first));
    OK(cuDevicePrimaryCtxRetain(&second, 1));
}

static CUdeviceptr word_of_second(void) {
    OK(cuCtxPushCurrent(second));
    CUdeviceptr word = device_bytes(4);
    OK(cuCtxPopCurrent(NULL));
    return word;
}

static CUresult store_from_first(CUdeviceptr word) {
    OK(launch("store", NULL, word, 5));
    return cuCtxSynchronize();
}

Test(devices, each_counts_its_own_memory, .init = set_up) {
    size_t before = 0, after = 0;
    int ordinal = 0;
    OK(cuMemGetInfo(&before, NULL));
    OK(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, word_of_second()));
    OK(cuMemGetInfo(&after, NULL));
    cr_assert_eq(ordinal, 1);
    cr_assert_eq(after, before);
}

Test(devices, peer_access_is_one_way_and_can_be_taken_back, .init = set_up) {
    CUdeviceptr word = word_of_second();
    GIVES(cuCtxDisablePeerAccess(second), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
    OK(cuCtxEnablePeerAccess(second, 0));
    GIVES(cuCtxEnablePeerAccess(second, 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    OK(store_from_first(word));
    cr_assert_eq(read_word(word), 5);

    OK(cuCtxDisablePeerAccess(second));
    OK(cuCtxPushCurrent(second));
    OK(cuCtxEnablePeerAccess(first, 0));
    OK(cuCtxPopCurrent(NULL));
    GIVES(store_from_first(word), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(devices, a_pool_grants_access_by_itself, .init = set_up) {
    CUmemoryPool pool = NULL;
    CUdeviceptr word = 0;
    CUmemAccessDesc grant = {{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0},
                             CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuDeviceGetMemPool(&pool, 1));
    OK(cuMemAllocFromPoolAsync(&word, 4, pool, NULL));
    OK(cuMemPoolSetAccess(pool, &grant, 1));
    OK(store_from_first(word));

    grant.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    OK(cuMemPoolSetAccess(pool, &grant, 1));
    OK(cuCtxEnablePeerAccess(second, 0));
    GIVES(store_from_first(word), CUDA_ERROR_ILLEGAL_ADDRESS);
}

Test(devices, visible_ones_are_numbered_afresh_up_to_the_first_bad_entry) {
    setenv("FIRSTNAN_SIM_DEVICES", "4", true);
    setenv("CUDA_VISIBLE_DEVICES", "3,1,7,0", true);
    device_start();
    int count = 0;
    char bus[16];
    OK(cuDeviceGetCount(&count));
    OK(cuDeviceGetPCIBusId(bus, sizeof bus, 0));
    cr_assert_eq(count, 2);
    cr_assert_str_eq(bus, "0000:04:00.0");
}
