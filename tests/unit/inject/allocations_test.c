#include "inject/program/allocations.h"

#include <criterion/criterion.h>
#include <stdlib.h>

static uint64_t end_of(uint64_t address) {
    Allocation found;
    return allocations_find(address, &found) ? found.extent.end : 0;
}

static void map(uint64_t begin, uint64_t end, uint64_t devices) {
    allocations_add((Allocation){.extent = {begin, end}, .devices = devices, .is_mapping = true});
}

Test(allocations, neighbours_stay_apart) {
    allocations_add((Allocation){.extent = {100, 200}});
    allocations_add((Allocation){.extent = {200, 300}});
    cr_assert_eq(end_of(99), 0);
    cr_assert_eq(end_of(199), 200);
    cr_assert_eq(end_of(200), 300);
    cr_assert_eq(end_of(300), 0);
}

Test(allocations, mappings_join_only_where_the_same_devices_can_read) {
    map(100, 200, 1);
    map(200, 300, 3);
    map(300, 400, 2);
    cr_assert_eq(end_of(100), 300);
    allocations_remove_range((Extent){150, 250});
    cr_assert_eq(end_of(100), 150);
    cr_assert_eq(end_of(200), 0);
    cr_assert_eq(end_of(250), 300);
}

Test(allocations, end_with_their_owner) {
    int module;
    allocations_add((Allocation){.extent = {100, 200}, .module = &module});
    allocations_add((Allocation){.extent = {200, 300}});
    Allocation taken;
    cr_assert_not(allocations_take_owned(NULL, &taken));
    cr_assert(allocations_take_owned(&module, &taken) && taken.extent.begin == 100);
    cr_assert_not(allocations_take_owned(&module, &taken));
    cr_assert_eq(end_of(100), 0);
    cr_assert_eq(end_of(200), 300);
}

Test(allocations, agree_with_a_table_of_every_address) {
    enum {
        SPACE = 200
    };
    Extent holder[SPACE] = {0};
    unsigned seed = 3;
    for (int step = 0; step < 3000; step++) {
        Extent extent = {.begin = rand_r(&seed) % (SPACE - 20)};
        extent.end = extent.begin + 1 + rand_r(&seed) % 20;
        bool adding = rand_r(&seed) % 2;
        if (adding) {
            allocations_add((Allocation){.extent = extent});
        } else {
            uint64_t end =
                holder[extent.begin].begin == extent.begin ? holder[extent.begin].end : 0;
            extent = allocations_remove(extent.begin);
            cr_assert_eq(extent.end, end);
        }
        for (uint64_t at = 0; at < SPACE; at++) {
            if (extents_overlap(holder[at], extent)) {
                holder[at] = (Extent){0};
            }
            if (adding && extent.begin <= at && at < extent.end) {
                holder[at] = extent;
            }
            cr_assert_eq(end_of(at), holder[at].end, "step %d", step);
        }
    }
}
