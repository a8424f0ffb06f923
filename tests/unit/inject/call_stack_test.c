// Stacks that are read from the memo, against glibc's unwinder.
#include <criterion/criterion.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>

#include "inject/system/loader.h"
#include "inject/system/stack_memo.h"
#include "tests/unit/inject/frames.h"

enum {
    LONGEST = 2 * CALL_STACK_DEPTH,
    PRINTS = 64
};

static char path[LONGEST + 1];
static int remembered;

TestSuite(call_stack, .init = call_stack_init);

__attribute__((noinline)) static void compare(void) {
    CallStack stack;
    remembered += stack_memo_read(RETURN_SLOT, &stack, &(StackSample){0});
    call_stack_capture(&stack);
    void *addresses[2 * LONGEST];
    int count = backtrace(addresses, 2 * LONGEST);
    size_t depth = 0;
    bool is_same = true;
    for (int i = 0; i < count && depth < CALL_STACK_DEPTH; i++) {
        is_same &= loader_is_own_code(addresses[i]) || stack.addresses[depth++] == addresses[i];
    }
    if (!is_same || depth != stack.depth) {
        cr_assert_fail("%s", path);
    }
}

static bool is_same_stack(const CallStack *a, const CallStack *b) {
    return a->depth == b->depth &&
           memcmp(a->addresses, b->addresses, a->depth * sizeof(void *)) == 0;
}

// Holds each stack against the prints of some earlier ones.
__attribute__((noinline)) static void compare_prints(void) {
    static CallStack stacks[PRINTS];
    static StackSample prints[PRINTS];
    static size_t turn;
    size_t newest = turn++ % PRINTS;
    call_stack_capture_from(RETURN_SLOT, &stacks[newest], &prints[newest]);
    for (size_t i = 0; i < PRINTS; i++) {
        bool repeats = call_stack_repeats(RETURN_SLOT, prints[i].words, prints[i].count);
        remembered += repeats && i != newest;
        if (repeats ? !is_same_stack(&stacks[i], &stacks[newest])
                    : i == newest && prints[i].count) {
            cr_assert_fail("%s", path);
        }
    }
}

static void wander(const char *letters, size_t longest, int rounds, void (*visit)(void)) {
    srand48(1);
    for (int round = 0; round < rounds; round++) {
        memset(path, 0, sizeof path);
        for (size_t i = lrand48() % longest + 1; i-- > 0;) {
            path[i] = letters[lrand48() % strlen(letters)];
        }
        frames_descend(path, visit);
    }
}

Test(call_stack, repeats_are_read_from_the_memo) {
    wander("SL", 4, 1000, compare);
    cr_assert_gt(remembered, 950);
}

Test(call_stack, frames_of_varying_size_never_mislead) {
    wander("SLPA1234", 4, 20000, compare);
    cr_assert_gt(remembered, 5000);
}

Test(call_stack, a_deep_stack_is_cut_alike) {
    wander("S", LONGEST, 1000, compare);
    cr_assert_gt(remembered, 500);
}

Test(call_stack, a_print_matches_its_own_stack_and_no_other) {
    wander("SLPA1234", 4, 20000, compare_prints);
    cr_assert_gt(remembered, 2000);
}
