// Kernels that nvcc compiled, optimised and with -G, against the same work done on the CPU.
#include "tests/unit/ptx_interpreter/kernels/shared.h"
#include "tests/unit/ptx_interpreter/rig.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t out;
    Record record;
} RecordParams;

static const Record RECORD = {{10, 20, 30, 40, 50}, 7};

static int *random_integers(size_t count, int limit) {
    int *values = RIG_NEW(int, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = (int)(rig_random() % limit);
    }
    return values;
}

Test(compiled, calls_recurse_and_go_through_pointers) {
    static const int FIBONACCI[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144};
    FOR_EACH_BUILD(build) {
        int(*out)[4] = rig_allocate(sizeof(int[45][4]));
        rig_run("calls", (PtxLaunch){SHAPE(1, 45), .params = &(RecordParams){AT(out), RECORD}});
        for (int id = 0; id < 45; id++) {
            const int expected[] = {id % 2 ? id % 13 * 2 : FIBONACCI[id % 13],
                                    RECORD.values[id % 3] + (id % 3 == id % 5 ? RECORD.tag : 0),
                                    id % 3 ? 0 : 4, RECORD.values[id % 5]};
            cr_assert_arr_eq(out[id], expected, sizeof expected, "build %d, thread %d", build, id);
        }
    }
}

Test(compiled, generic_pointers_reach_every_space) {
    FOR_EACH_BUILD(build) {
        int *out = RIG_NEW(int, 360);
        rig_run("spaces", (PtxLaunch){{1, 2, 3},
                                      {5, 4, 3},
                                      60 * sizeof(int),
                                      &(RecordParams){AT(out), RECORD},
                                      .seed = 1});
        for (int i = 0; i < 360; i++) {
            int id = i % 60;
            const int expected[] = {1159 - id,           1259 - id, 2000 + id + id % 3,
                                    (id % 4) * (id % 4), 3,         RECORD.values[id % 5]};
            cr_assert_eq(out[i], expected[id % 6], "build %d, thread %d: %d", build, id, out[i]);
        }
    }
}

#define SPOKEN(thread) #thread "| 2.50|text|-1099511627776|c|  7|0xff|100%\n"
#define ALL_SPOKEN SPOKEN(0) SPOKEN(1) SPOKEN(2)

Test(compiled, printf_comes_out_before_an_assert_fails, .init = cr_redirect_stdout) {
    FOR_EACH_BUILD(build) {
        Outcome outcome = rig_try("speak", (PtxLaunch){SHAPE(1, 3)});
        cr_assert_eq(outcome.status, PTX_ASSERT, "%s", outcome.error.text);
        cr_assert(strstr(outcome.error.text, "language.cuh:") &&
                  strstr(outcome.error.text, "`threadIdx.x < 2`") &&
                  strstr(outcome.error.text, "thread (2,0,0)"));
    }
    fflush(stdout);
    cr_assert_stdout_eq_str(ALL_SPOKEN ALL_SPOKEN ALL_SPOKEN);
}

Test(compiled, heap_blocks_last_until_they_are_freed) {
    FOR_EACH_BUILD(build) {
        int *out = RIG_NEW(int, 40);
        PtxLaunch launch = {SHAPE(1, 40), PARAMS(AT(RIG_NEW(uint64_t, 40)), AT(out))};
        rig_run("make_blocks", launch);
        rig_run("use_blocks", launch);
        cr_assert(out[0] == 2 && out[39] == 41);
        cr_assert_eq(rig_try("use_blocks", launch).status, PTX_ILLEGAL_ADDRESS);
    }
}

static Findings expected_findings(const int *in, int count, int id) {
    Findings found = {.down = in[id % 8 < 7 ? id + 1 : id],
                      .up_in_eights = in[id % 8 >= 3 ? id - 3 : id],
                      .from_third = in[id / 32 * 32 + 2]};
    for (int other = 0; other < count; other++) {
        unsigned bit = other / 32 == id / 32 ? 1U << other % 32 : 0;
        bool both_odd = bit && in[id] % 2 && in[other] % 2;
        found.ballot |= in[other] % 2 ? bit : 0;
        found.equal_lanes |= in[other] == in[id] ? bit : 0;
        found.odd_lanes_sum += both_odd ? in[other] : 0;
        found.coalesced_rank += both_odd && other < id;
        found.tile_sum += other / 8 == id / 8 ? in[other] : 0;
        found.block_count += in[other] > 4;
    }
    return found;
}

Test(compiled, collectives_work_in_partial_and_diverged_warps) {
    FOR_EACH_BUILD(build) {
        for (int count = 8; count <= 104; count += 24) {
            const int *in = random_integers(count, 10);
            Findings *out = RIG_NEW(Findings, count);
            rig_run("collectives",
                    (PtxLaunch){SHAPE(1, 104), PARAMS(AT(out), AT(in), count), .seed = count});
            for (int id = 0; id < count; id++) {
                Findings expected = expected_findings(in, count, id);
                cr_assert_arr_eq(&out[id], &expected, sizeof expected, "build %d, thread %d of %d",
                                 build, id, count);
            }
        }
    }
}

Test(compiled, tiles_can_span_warps, .timeout = 60) {
    FOR_EACH_BUILD(build) {
        int *values = random_integers(128, 1000);
        int sums[2] = {0};
        for (int i = 0; i < 128; i++) {
            sums[i / 64] += values[i];
        }
        rig_run("sum_wide_tiles", (PtxLaunch){SHAPE(1, 128), PARAMS(AT(values)), .seed = 7});
        for (int i = 0; i < 128; i++) {
            cr_assert_eq(values[i], sums[i / 64], "build %d, thread %d", build, i);
        }
    }
}

static int compare_integers(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

Test(compiled, cub_sorts_and_scans) {
    const size_t count = (size_t)SORT_THREADS * SORT_ITEMS;
    FOR_EACH_BUILD(build) {
        int *in = random_integers(count, 1000000);
        int *sums = RIG_NEW(int, count);
        rig_run("sort_and_scan",
                (PtxLaunch){SHAPE(1, SORT_THREADS), PARAMS(AT(sums), AT(in)), .seed = 5});
        qsort(in, count, sizeof *in, compare_integers);
        int sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += in[i];
            cr_assert_eq(sums[i], sum, "build %d, item %zu", build, i);
        }
    }
}

Test(compiled, a_grid_synchronises_only_when_cooperative, .timeout = 60) {
    enum {
        BLOCKS = 140,
        THREADS = 40,
        COUNT = BLOCKS * THREADS
    };
    FOR_EACH_BUILD(build) {
        int *values = RIG_NEW(int, COUNT);
        for (int i = 0; i < COUNT; i++) {
            values[i] = i;
        }
        PtxLaunch launch = {SHAPE(BLOCKS, THREADS), PARAMS(AT(values), 3), .cooperative = true,
                            .seed = 2};
        rig_run("rotate_across_grid", launch);
        for (int i = 0; i < COUNT; i += 7) {
            cr_assert_eq(values[i], (i + 3 * THREADS) % COUNT);
        }
        launch.cooperative = false;
        cr_assert_neq(rig_try("rotate_across_grid", launch).status, PTX_OK);
    }
}

Test(compiled, threads_of_one_warp_can_share_a_lock, .timeout = 60) {
    FOR_EACH_BUILD(build) {
        int *words = RIG_NEW(int, 2);
        rig_run("count_under_lock",
                (PtxLaunch){SHAPE(3, 70), PARAMS(AT(words), AT(words + 1)), .seed = 4});
        cr_assert_eq(words[1], 210);
    }
}
