// The plan's invariants, at sizes far beyond those that the kernel's own tests can run.
#include "inject/scan/plan.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static uint64_t random_size(unsigned *seed, int most_bits) {
    return 1 + (uint64_t)rand_r(seed) % (UINT64_C(1) << rand_r(seed) % most_bits);
}

static void expect_sound(const ScanPlan *plan, const Tensor *tensors, uint32_t map_words) {
    cr_assert(plan->threads % 32 == 0 && plan->threads <= SCAN_MAX_THREADS);
    cr_assert_leq(plan->blocks, SCAN_MAX_BLOCKS);
    cr_assert_leq(plan->launch.place_words, map_words);
    unsigned next_block = 0;
    for (size_t i = 0; i < plan->launch.region_count; i++) {
        const ScanRegion *region = &plan->launch.regions[i];
        uint64_t scalars = region->run_length * region->runs * region->batches;
        uint32_t place_end =
            i + 1 < plan->launch.region_count ? region[1].first_place : plan->launch.place_words;
        cr_assert_eq(scalars, tensors[i].rows * tensors[i].columns * tensors[i].batches *
                                  format_parts(tensors[i].format));
        cr_assert(region->first_block == next_block && region->blocks > 0);
        cr_assert_eq(region->blocks * plan->threads % region->team, 0);
        cr_assert_lt(region->first_place + ((scalars - 1) >> region->place_shift) / 32, place_end);
        next_block += region->blocks;
    }
    cr_assert_eq(next_block, plan->blocks);
}

Test(scan_plan, is_sound_for_random_shapes) {
    unsigned seed = 11;
    for (int trial = 0; trial < 5000; trial++) {
        Tensor tensors[SCAN_MAX_REGIONS];
        size_t count = 1 + rand_r(&seed) % SCAN_MAX_REGIONS;
        for (size_t i = 0; i < count; i++) {
            tensors[i] =
                tensor_vector("", rand_r(&seed) % FORMAT_COUNT, 256, random_size(&seed, 20));
            tensors[i].columns = random_size(&seed, 14);
            tensors[i].leading += rand_r(&seed) % 2;
            tensors[i].batches = random_size(&seed, 6);
            tensors[i].batch_stride = (int64_t)(tensors[i].leading * tensors[i].columns);
        }
        ScanPlan plan;
        uint32_t map_words = SCAN_MAX_REGIONS * random_size(&seed, 16);
        scan_plan(&plan, tensors, count, random_size(&seed, 10));
        scan_plan_places(&plan, map_words);
        expect_sound(&plan, tensors, map_words);
    }
}

Test(scan_plan, large_dense_matrix_is_one_run_that_fills_the_device_once) {
    Tensor matrix = {.format = FORMAT_BF16,
                     .rows = 768,
                     .columns = 32768,
                     .leading = 768,
                     .batches = 200,
                     .batch_stride = INT64_C(768) * 32768};
    ScanPlan plan;
    scan_plan(&plan, &matrix, 1, 132);
    cr_assert_eq(plan.launch.regions[0].run_length, UINT64_C(768) * 32768 * 200);
    cr_assert_eq(plan.blocks, 132 * SCAN_BLOCKS_PER_SM);
    cr_assert_eq(plan.launch.regions[0].team, plan.blocks * plan.threads);
}

Test(scan_plan, scalar_takes_one_warp) {
    Tensor loss = tensor_vector("", FORMAT_F32, 256, 1);
    ScanPlan plan;
    scan_plan(&plan, &loss, 1, 132);
    cr_assert(plan.blocks == 1 && plan.threads == 32);
}
