// How many atomics a clean launch makes, and that its peak is exact however its threads end.
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "reports/model/float_format.h"
#include "tests/unit/twins/snippet.h"

enum {
    SEEDS = 20,
    LAST_THREAD = RIG_BLOCKS * RIG_THREADS - 1
};

// Each thread stores a larger value than all before it, which is the worst case.
#define RAMP "cvt.rn.f32.u32 %f0, %i; st.global.f32 [%out], %f0;"
#define LEAVE_IF(bits) "and.b32 %r0, %i, 5; setp.eq.u32 %p0, %r0, " #bits "; @%p0 ret;"
#define BARRIER "bar.sync 0;"
#define SHUFFLE "shfl.sync.bfly.b32 %r1, %i, 1, 31, -1;"

static const char STORING_FUNCTION[] =
    ".func put(.param .b64 to, .param .b32 value) { .reg .b64 %to; .reg .f32 %value;"
    "ld.param.u64 %to, [to]; ld.param.f32 %value, [value]; st.global.f32 [%to], %value; ret; }";
#define RAMP_IN_A_CALL                                                                             \
    "cvt.rn.f32.u32 %f0, %i; { .param .b64 a; .param .b32 b; st.param.b64 [a], %out;"              \
    "st.param.f32 [b], %f0; call put, (a, b); }"

static uint64_t most_atomics(Snippet snippet, bool lacks_room, double peak) {
    Subject *subject = snippet_subject(snippet);
    uint64_t most = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Call call = {{rig_allocate(sizeof(double)).address}, 2, seed, .lacks_room = lacks_room};
        Run run = rig_run_twin(subject, &call);
        cr_assert_eq(run.status, PTX_OK, "%s: %s", snippet.body, run.error.text);
        FloatFormat format = subject->twin.outputs.items->format;
        cr_assert_eq(format_decode(format, probe_magnitude(format, probe_peak(&run.tally, 0))),
                     peak, "%s", snippet.body);
        most = run.counters.global_atomics > most ? run.counters.global_atomics : most;
    }
    return most;
}

static void expect_one_for_each_block(Snippet snippet, bool uses_block_tally) {
    cr_assert_eq(snippet_subject(snippet)->twin.uses_block_tally, uses_block_tally, "%s",
                 snippet.body);
    cr_assert_leq(most_atomics(snippet, false, LAST_THREAD), RIG_BLOCKS, "%s", snippet.body);
}

Test(gathering, threads_that_never_wait_meet_at_a_barrier) {
    expect_one_for_each_block((Snippet){RAMP}, false);
    expect_one_for_each_block((Snippet){LEAVE_IF(0) RAMP LEAVE_IF(4) RAMP}, false);
}

Test(gathering, threads_that_wait_gather_in_a_block_tally) {
    static const char *const bodies[] = {BARRIER RAMP, SHUFFLE RAMP, LEAVE_IF(0) BARRIER RAMP,
                                         BARRIER LEAVE_IF(0) RAMP,
                                         LEAVE_IF(0) RAMP LEAVE_IF(4) BARRIER RAMP};
    for (size_t i = 0; i < sizeof bodies / sizeof *bodies; i++) {
        expect_one_for_each_block((Snippet){bodies[i]}, true);
    }
    expect_one_for_each_block((Snippet){LEAVE_IF(0) RAMP_IN_A_CALL, STORING_FUNCTION}, true);
    expect_one_for_each_block(
        (Snippet){BARRIER "cvt.rn.f64.u32 %d0, %i; st.global.f64 [%out], %d0;", .params = "PdPKd"},
        true);
}

Test(gathering, random_mixtures_of_exits_barriers_and_stores) {
    static const char *const parts[] = {RAMP, BARRIER, LEAVE_IF(0), LEAVE_IF(4), RAMP_IN_A_CALL};
    unsigned seed = 3;
    for (int trial = 0; trial < 40; trial++) {
        Text body = {0};
        for (int count = rand_r(&seed) % 6; count > 0; count--) {
            text_add(&body, parts[rand_r(&seed) % (sizeof parts / sizeof *parts)]);
        }
        text_add(&body, RAMP);
        Snippet snippet = {rig_keep(text_finish(&body)), STORING_FUNCTION};
        cr_assert_leq(most_atomics(snippet, false, LAST_THREAD), RIG_BLOCKS, "%s", snippet.body);
    }
}

Test(gathering, with_no_room_for_a_block_tally_each_warp_makes_one) {
    uint64_t most = most_atomics((Snippet){BARRIER RAMP}, true, LAST_THREAD);
    cr_assert(most > RIG_BLOCKS && most <= (uint64_t)RIG_BLOCKS * (RIG_THREADS / 32 + 1));
}

Test(gathering, a_kernel_that_asks_for_the_size_of_its_shared_memory_gets_no_more) {
    Snippet snippet = {"mov.u32 %r1, %dynamic_smem_size;" RAMP};
    const Twin *twin = &snippet_subject(snippet)->twin;
    cr_assert(!twin->uses_block_tally && !strstr(twin->ptx, ".shared"));
    most_atomics(snippet, false, LAST_THREAD);
}

Test(gathering, blocks_that_may_wait_for_each_other_get_no_more_shared_memory) {
    Snippet snippet = {"again: ld.volatile.global.u32 %r1, [%in]; setp.eq.u32 %p0, %r1, 7;"
                       "@%p0 bra again;" BARRIER RAMP};
    const Twin *twin = &snippet_subject(snippet)->twin;
    cr_assert(twin->may_spin && !twin->uses_block_tally && !strstr(twin->ptx, ".shared"));
}
