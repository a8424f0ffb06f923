// Which kind of transfer each copy and fill is.
#include "inject/program/transfers.h"

#include <criterion/criterion.h>

#include "inject/program/allocations.h"

enum {
    DEVICE = 1000,
    MANAGED = 2000,
    PINNED = 3000,
    PAGEABLE = 4000
};

static void allocate(void) {
    allocations_add((Allocation){.extent = {DEVICE, DEVICE + 500}, .devices = device_bit(0)});
    allocations_add((Allocation){.extent = {MANAGED, MANAGED + 500}, .devices = EVERY_DEVICE});
    allocations_add(
        (Allocation){.extent = {PINNED, PINNED + 500}, .devices = EVERY_DEVICE, .is_pinned = true});
}

TestSuite(transfers, .init = allocate);

static Transfer copy(uint64_t to, uint64_t from) {
    return transfer_between((CopySide){.address = to}, (CopySide){.address = from},
                            (CopyShape){8, 1, 1});
}

Test(transfers, go_by_where_their_ends_lie) {
    const struct {
        uint64_t to, from;
        TransferKind kind;
    } cases[] = {{DEVICE, DEVICE + 8, TRANSFER_COPY},   {DEVICE, MANAGED, TRANSFER_COPY},
                 {MANAGED, DEVICE, TRANSFER_COPY},      {DEVICE, PINNED, TRANSFER_UPLOAD},
                 {DEVICE, PAGEABLE, TRANSFER_UPLOAD},   {PINNED, PAGEABLE, TRANSFER_UPLOAD},
                 {PINNED, DEVICE, TRANSFER_DOWNLOAD},   {PAGEABLE, DEVICE, TRANSFER_DOWNLOAD},
                 {PAGEABLE, PINNED, TRANSFER_DOWNLOAD}, {PAGEABLE, MANAGED, TRANSFER_DOWNLOAD}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Transfer transfer = copy(cases[i].to, cases[i].from);
        cr_assert_eq(transfer.kind, cases[i].kind, "case %zu", i);
        cr_assert(transfer.dense && transfer.to.end == cases[i].to + 8 &&
                  transfer.from.begin == cases[i].from);
    }
    Transfer on_the_host = copy(PAGEABLE, PAGEABLE + 8);
    cr_assert(transfer_is_empty(&on_the_host));
}

Test(transfers, believe_the_call_about_memory_that_was_not_seen) {
    CUDA_MEMCPY2D pitched = {.dstMemoryType = CU_MEMORYTYPE_DEVICE,
                             .dstDevice = 9000,
                             .dstPitch = 16,
                             .dstY = 1,
                             .srcMemoryType = CU_MEMORYTYPE_DEVICE,
                             .srcDevice = DEVICE,
                             .srcPitch = 8,
                             .WidthInBytes = 8,
                             .Height = 3};
    Transfer transfer = transfer_of_2d_copy(&pitched);
    cr_assert(transfer.kind == TRANSFER_COPY && !transfer.dense);
    cr_assert(transfer.to.begin == 9016 && transfer.to.end == 9056);
    pitched.srcMemoryType = CU_MEMORYTYPE_ARRAY;
    cr_assert_eq(transfer_of_2d_copy(&pitched).kind, TRANSFER_UPLOAD);
}

Test(transfers, only_a_fill_with_zeros_clears) {
    CUDA_MEMSET_NODE_PARAMS fill = {.dst = DEVICE, .elementSize = 4, .width = 2, .height = 1};
    Transfer transfer = transfer_of_fill(&fill);
    cr_assert(transfer.kind == TRANSFER_CLEAR && transfer.dense && transfer.to.end == DEVICE + 8);
    fill.value = 0xff;
    fill.height = 2;
    fill.pitch = 16;
    transfer = transfer_of_fill(&fill);
    cr_assert(transfer.kind == TRANSFER_UPLOAD && !transfer.dense &&
              transfer.to.end == DEVICE + 24);
}
