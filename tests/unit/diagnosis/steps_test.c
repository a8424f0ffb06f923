// Steps from the sequence of ops, and from marks.
#include <criterion/criterion.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reports/diagnosis/steps.h"

enum {
    MOST_OPS = 4096
};

// A letter is an op, and its capital the same kernel at another call site. '.' is a read by the
// host, '|' is firstnan_step() and '(' an NVTX range. Gives each op's final step, modulo 10.
static const char *steps_in(const char *script) {
    static char steps[MOST_OPS];
    static Moment moments[MOST_OPS];
    char operators[64] = "";
    StepClock clock = {0};
    size_t length = strlen(script);
    cr_assert_lt(length, MOST_OPS);
    for (size_t i = 0; i < length; i++) {
        if (script[i] == '.') {
            steps_note_host_read(&clock);
        } else if (script[i] == '|' || script[i] == '(') {
            steps_mark(&clock, script[i] == '|' ? STEPS_HEADER : STEPS_NVTX);
        } else if (isalpha(script[i])) {
            char name[] = {(char)tolower(script[i]), '\0'}, op[] = {script[i], '\0'};
            size_t index = strcspn(operators, op);
            operators[index] = script[i];
            cr_assert(steps_count(&clock, index, name, &moments[i]));
        }
    }
    for (size_t i = 0; i <= length; i++) {
        steps[i] = script[i];
        if (isalpha(script[i])) {
            steps[i] = "0123456789"[steps_of(&clock, moments[i]) % 10];
        }
    }
    steps_free(&clock);
    return steps;
}

Test(steps, need_a_loop) {
    cr_assert_str_eq(steps_in("abc"), "000");
    cr_assert_str_eq(steps_in("i abc abc abc"), "0 111 222 333");
    cr_assert_str_eq(steps_in("aaa"), "123");
}

Test(steps, are_not_layers) {
    cr_assert_str_eq(steps_in("e abab l cdcd u e abab l cdcd u e"),
                     "1 1111 1 1111 1 2 2222 2 2222 2 3");
    cr_assert_str_eq(steps_in("ababab l cdecde u ababab l cdecde u ab"),
                     "111111 1 111111 1 222222 2 222222 2 33");
    cr_assert_str_eq(steps_in("abab lu abab lu ab"), "1111 11 2222 22 33");
}

Test(steps, are_not_micro_batches) {
    cr_assert_str_eq(steps_in("abcdabcd u. abcdabcd u.s abcd"), "11111111 1. 22222222 2.2 3333");
    cr_assert_str_eq(steps_in("abcd abcd ABx. abcd"), "1111 2222 222. 3333");
}

Test(steps, are_not_initialisation) {
    cr_assert_str_eq(steps_in("iiii ab ab"), "0000 11 22");
    cr_assert_str_eq(steps_in("iiii aaa"), "0000 123");
}

Test(steps, are_not_epochs_or_validation) {
    cr_assert_str_eq(steps_in("AB.AB. abu. abu. AB.AB. abu. abu."),
                     "00.00. 111. 222. 22.22. 333. 444.");
    cr_assert_str_eq(steps_in("s ab. ab. s ab. ab."), "0 11. 22. 2 33. 44.");
}

Test(steps, go_on_when_updates_are_skipped) {
    cr_assert_str_eq(steps_in("ab. ab. ab.uvw ab. ab.uvw"), "11. 22. 33.333 44. 55.555");
}

Test(steps, are_unknown_when_the_loop_is_irregular) {
    const char *steps = steps_in("a. a.bbbbbb a. a.bbbbbb a. a.bbbbbb a. a.bbbbbb a.");
    cr_assert_eq(strspn(steps, "0. "), strlen(steps), "%s", steps);
}

Test(steps, end_when_the_program_leaves_the_loop) {
    char script[200] = "ab.ab.ab.";
    memset(script + 9, 'z', 150);
    const char *steps = steps_in(script);
    cr_assert(steps[6] == '3' && steps[strlen(steps) - 1] == '0', "%s", steps);
}

Test(steps, follow_the_best_marks) {
    cr_assert_str_eq(steps_in("aaa |aa |aa ||a"), "000 |11 |22 ||4");
    cr_assert_str_eq(steps_in("((aa ((aa"), "((11 ((22");
    cr_assert_str_eq(steps_in("(a (a |(aa (a |a"), "(0 (0 |(11 (1 |2");
}

static void append(char *script, char *expected, const char *ops, unsigned times, char step) {
    for (unsigned i = 0; i < times; i++) {
        memset(expected + strlen(script), step, strlen(ops));
        strcat(script, ops); // NOLINT(clang-analyzer-security.insecureAPI.strcpy): it fits
    }
}

Test(steps, are_found_in_any_network) {
    unsigned seed = 3;
    for (unsigned trial = 0; trial < 300; trial++) {
        char script[MOST_OPS] = "", expected[MOST_OPS] = "";
        unsigned layers = 1 + rand_r(&seed) % 12, tensors = 1 + rand_r(&seed) % 9;
        const char *embedding = rand_r(&seed) % 2 ? "e" : "";
        append(script, expected, "i", rand_r(&seed) % 9, '0');
        append(script, expected, "EABCABCL", rand_r(&seed) % 4, '0');
        for (const char *step = "12345678"; *step; step++) {
            append(script, expected, embedding, 1, *step);
            append(script, expected, "abc", layers, *step);
            append(script, expected, "l", 1, *step);
            append(script, expected, "wxyz", layers, *step);
            append(script, expected, "u", rand_r(&seed) % 4 ? tensors : 0, *step);
        }
        cr_assert_str_eq(steps_in(script), expected, "%s", script);
    }
}
