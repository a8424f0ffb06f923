#include "inject/inferred/trimming.h"

#include <criterion/criterion.h>
#include <stdlib.h>

#include "inject/inferred/arenas.h"
#include "kernels/scan.h"

enum {
    BASE = 1 << 20,
    BYTES = 1 << 24,
    IN_FULL = 0
};

static const Allocation arena = {.extent = {BASE, BASE + BYTES}};
static Param size_param = {.type.kind = PARAM_VALUE, .size = sizeof(unsigned)};
static const Kernel kernel = {.params = {.items = &size_param, .count = 1}};

// Launches a kernel of one thread that changes so many bytes from `offset` on. Gives the bytes
// that are scanned, or IN_FULL if they are measured too.
static uint64_t launch(uint64_t offset, uint64_t changed, unsigned argument) {
    Op op;
    op_init(&op, "kernel");
    arenas_note(BASE + offset, &arena);
    op_add_output(&op, tensor_vector("out", FORMAT_E4M3, BASE + offset, BYTES - offset));
    Trimming trimming = trim_outputs(&op, &kernel, (Arguments){.each = (void *[]){&argument}}, 1);
    if (!trimming.measure_key) {
        return op.outputs[0].rows;
    }
    uint8_t stretches = 0;
    while (scan_stretch_start(stretches) < changed) {
        stretches++;
    }
    trimming_learn(trimming.measure_key, &(Operand){.extent = tensor_extent(op.outputs)},
                   &stretches, 1);
    return IN_FULL;
}

static uint64_t warmed_up(uint64_t offset, uint64_t changed, unsigned argument) {
    for (int i = 0; i < TRIMMING_WARM_UP; i++) {
        cr_assert_eq(launch(offset, changed, argument), IN_FULL);
    }
    return launch(offset, changed, argument);
}

Test(trimming, leaves_an_allocation_of_one_tensor_alone) {
    for (int i = 0; i < 2 * TRIMMING_WARM_UP; i++) {
        cr_assert_eq(launch(0, 16, 1), BYTES);
    }
}

Test(trimming, scans_in_full_now_and_then_and_only_widens) {
    arenas_note(BASE + 4096, &arena);
    arenas_note(BASE + 8192, &arena);
    cr_assert_eq(warmed_up(0, 100, 1), 4096);
    for (int count = TRIMMING_WARM_UP + 2; count <= 2 * TRIMMING_PERIOD + 1; count++) {
        uint64_t expected = count < TRIMMING_PERIOD ? 4096 : 8192;
        uint64_t scanned = launch(0, count == TRIMMING_PERIOD ? 5000 : 100, 1);
        cr_assert_eq(scanned, count % TRIMMING_PERIOD ? expected : IN_FULL);
    }
}

Test(trimming, starts_afresh_for_another_size_but_not_for_another_seed) {
    arenas_note(BASE + 4096, &arena);
    cr_assert_eq(warmed_up(0, 100, 100), 4096);
    cr_assert_eq(launch(0, 101, 101), IN_FULL);
    cr_assert_eq(warmed_up(0, 100, 0xdeadbeef), 4096);
    cr_assert_eq(launch(0, 100, 0x12345678), 4096);
}

// An optimiser whose learning rate starts at 0 changes nothing at first.
Test(trimming, goes_by_the_size_argument_when_nothing_changed) {
    for (uint64_t offset = 4096; offset <= 16384; offset += 4096) {
        arenas_note(BASE + offset, &arena);
    }
    cr_assert_eq(warmed_up(0, 0, 12288), 12288);
}

Test(trimming, cuts_closer_only_in_scratch_that_others_overwrite) {
    cr_assert_eq(warmed_up(4096, 64, 1), BYTES - 4096);
    warmed_up(4096, 1 << 20, 2);
    cr_assert_eq(launch(4096, 64, 1), 128);
}

Test(trimming, forgets_the_tensors_of_an_earlier_allocation) {
    arenas_note(BASE + 4096, &(Allocation){.extent = {BASE, BASE + 8192}});
    cr_assert_eq(launch(0, 16, 1), BYTES);
}

Test(trimming, always_covers_what_changed_and_little_more_than_its_tensor) {
    unsigned seed = 3;
    for (uint64_t offset = 0, size; offset < BYTES / 2; offset += size) {
        size = 1 + rand_r(&seed) % (1 << rand_r(&seed) % 18);
        uint64_t changed = rand_r(&seed) % (size + 1);
        arenas_note(BASE + offset + size, &arena);
        uint64_t scanned = warmed_up(offset, changed, 1);
        cr_assert(size <= scanned && scanned <= size + size / 8 + SCAN_VECTOR_BYTES);
    }
}
