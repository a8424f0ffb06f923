// Names, and the stack of NVTX ranges.
#include <stdlib.h>
#include <string.h>

#include "inject/annotations/ranges.h"
#include "tests/unit/support/scratch.h"

Test(names, of_steps_are_told_from_others) {
    const char *steps[] = {"step",           "step 17", "Train step 0",  "iteration 3",
                           "ProfilerStep#5", "ITER_9",  "training_step", "epoch 2, step 7/100"};
    const char *others[] = {"",       "17",         "optimizer step",    "Optimizer.step#SGD.step",
                            "steps",  "micro step", "Generation step 3", "train",
                            "epoch 1"};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        cr_assert(name_is_step(steps[i]), "%s", steps[i]);
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        cr_assert_not(name_is_step(others[i]), "%s", others[i]);
    }
}

static const char *generalized(const char *name, const char *other) {
    char *result = text_format("%s", name);
    name_generalize(result, other);
    return result;
}

Test(names, lose_only_the_numbers_that_differ) {
    assert_equal(generalized("step 9/conv2/layer 10", "step 10/conv2/layer 1"),
                 "step */conv2/layer *");
    assert_equal(generalized("step */layer 3", "step 12/layer 3"), "step */layer 3");
    assert_equal(generalized("train 1", "eval 2"), "train 1");
    assert_equal(generalized("a 1", "a 2/b"), "a 1");
}

Test(names, are_cut_between_characters) {
    wchar_t wide[NAME_BYTES + 1] = {0};
    char copy[NAME_BYTES], again[NAME_BYTES];
    srand48(1);
    for (int round = 0; round < 200; round++) {
        for (size_t i = 0; i < NAME_BYTES; i++) {
            wide[i] = L"a\u00e9\u2116\U0001f600"[lrand48() % 4];
        }
        name_copy_wide(copy, wide);
        name_copy(again, text_format("xy%s", copy));
        for (const char *at = again; *at; at += text_utf8_length(at)) {
            cr_assert_gt(text_utf8_length(at), 0);
        }
        cr_assert(strlen(copy) >= NAME_BYTES - 4 && strlen(again) >= NAME_BYTES - 4);
    }
    name_copy_wide(copy, L"a\u00e9\u2116\U0001f600");
    assert_equal(copy, u8"a\u00e9\u2116\U0001f600");
}

Test(names, take_bounded_memory) {
    const char *first = name_keep("step 0");
    for (int i = 1; i < 3 * EXACT_NAMES; i++) {
        char *name = text_format("step %d", i);
        assert_equal(name_keep(name), i < EXACT_NAMES ? name : "step *");
        free(name);
    }
    cr_assert_eq(name_keep("step 0"), first);
    const char *last = NULL;
    for (int i = 0; i < 3 * EXACT_NAMES; i++) {
        char name[] = {(char)('a' + i % 26), (char)('a' + i / 26 % 26), (char)('a' + i / 676), 0};
        last = name_keep(name);
    }
    assert_equal(last, "*");
}

static void assert_label(const char *expected) {
    char label[LABEL_BYTES];
    const Ranges *ranges = ranges_open();
    ranges_label(ranges, ranges->count, label);
    assert_equal(label, expected);
}

Test(nvtx_ranges, overlap_across_domains_and_kinds) {
    int domain;
    ranges_pop(NULL);
    ranges_push(NULL, "a");
    uint64_t id = ranges_start("b");
    ranges_push(&domain, "c");
    ranges_push(&domain, NULL);
    assert_label("a/b/c");
    ranges_pop(NULL);
    assert_label("b/c");
    ranges_end(id);
    ranges_end(id);
    ranges_pop(&domain);
    assert_label("c");
}

Test(nvtx_ranges, recover_from_great_depth_and_from_leaks) {
    ranges_push(NULL, "outer");
    for (int i = 0; i < 1000; i++) {
        ranges_push(NULL, "deep");
    }
    for (int i = 0; i < 1000; i++) {
        ranges_pop(NULL);
    }
    assert_label("outer");
    for (int i = 0; i < 1100; i++) {
        ranges_start("");
    }
    ranges_push(NULL, "inner");
    assert_label("outer/inner");
}
