// Steps from the sequence of ops, and from marks.
#include <criterion/criterion.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reports/diagnosis/steps.h"

enum {
    MOST_OPS = 1 << 14
};

static Operand tensor(uint64_t address) {
    return (Operand){.extent = {address, address + 1}};
}

// The kernel `a` reads the weights, which `u` updates, and the data, which `s` shuffles. `h` reads
// a hidden state, which `g` renews. Every kernel also accumulates into a tensor of its own.
static void note_operands(StepClock *clock, size_t index, char kernel) {
    enum {
        WEIGHTS = 1000,
        DATA,
        HIDDEN
    };
    int read = kernel == 'a' ? DATA : kernel == 'h' ? HIDDEN : kernel;
    int written = kernel == 'u' ? WEIGHTS : kernel == 's' ? DATA : kernel == 'g' ? HIDDEN : kernel;
    Operand inputs[] = {tensor(kernel), tensor(read), tensor(WEIGHTS)};
    Operand outputs[] = {tensor(kernel), tensor(written)};
    size_t input_count = kernel == 'a' || kernel == 'u' ? 3 : 2;
    cr_assert(steps_note_operands(clock, index, (Operands){inputs, outputs, input_count, 2}));
}

// A letter is an op, and its capital the same kernel at another call site. '/' moves all later ops
// to new call sites. '.' is a read by the host, '|' is firstnan_step() and '(' an NVTX range.
// Gives each op's final step, modulo 10.
static const char *steps_in(const char *script) {
    static char steps[MOST_OPS];
    static Moment moments[MOST_OPS];
    char operators[256] = "";
    size_t site = 0;
    StepClock clock = {0};
    size_t length = strlen(script);
    cr_assert_lt(length, MOST_OPS);
    for (size_t i = 0; i < length; i++) {
        if (script[i] == '.') {
            steps_note_host_read(&clock);
        } else if (script[i] == '/') {
            site = strlen(operators);
        } else if (script[i] == '|' || script[i] == '(') {
            cr_assert(steps_mark(&clock, script[i] == '|' ? STEPS_HEADER : STEPS_NVTX));
        } else if (isalpha(script[i])) {
            char name[] = {(char)tolower(script[i]), '\0'}, op[] = {script[i], '\0'};
            size_t index = site + strcspn(operators + site, op);
            cr_assert(steps_count(&clock, index, name, &moments[i]));
            if (!operators[index]) {
                operators[index] = script[i];
                note_operands(&clock, index, name[0]);
            }
        }
    }
    uint64_t latest = 0;
    for (size_t i = 0; i <= length; i++) {
        steps[i] = script[i];
        if (isalpha(script[i])) {
            uint64_t step = steps_of(&clock, moments[i]);
            cr_assert(step == 0 || (latest <= step && step <= clock.step), "%s", script);
            latest = step ? step : latest;
            steps[i] = "0123456789"[step % 10];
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

Test(steps, are_not_micro_batches_whose_loss_is_read) {
    cr_assert_str_eq(steps_in("ab.ab.u ab.ab.u ab.ab.u ab.ab. ab.ab.u"),
                     "11.11.1 22.22.2 33.33.3 44.44. 55.55.5");
}

Test(steps, are_not_the_rounds_of_a_recurrent_network) {
    cr_assert_str_eq(steps_in("ahgahgahg lbu ahgahg lbu ahgahgahgahg lbu"),
                     "111111111 111 222222 222 333333333333 333");
}

Test(steps, are_not_the_layers_of_a_run_that_has_one_step) {
    cr_assert_str_eq(steps_in("ababab l cdcdcd uuu"), "111111 1 111111 111");
}

Test(steps, go_on_from_another_call_site) {
    cr_assert_str_eq(steps_in("abu / abu abu / abu abu abu"), "111 / 222 333 / 444 555 666");
    cr_assert_str_eq(steps_in("abu abu ABU abu ABU / abu"), "111 222 333 444 555 / 666");
    cr_assert_str_eq(steps_in("abcd. / abcdu. abcdu. / abcd. abcdu."),
                     "1111. / 22222. 33333. / 4444. 55555.");
}

Test(steps, are_not_initialisation) {
    cr_assert_str_eq(steps_in("iiii ab ab"), "0000 11 22");
    cr_assert_str_eq(steps_in("iiii aaa"), "0000 123");
}

Test(steps, are_not_epochs_or_validation) {
    cr_assert_str_eq(steps_in("AB.AB. abu. abu. AB.AB. abu. abu."),
                     "00.00. 111. 222. 22.22. 333. 444.");
    cr_assert_str_eq(steps_in("s ab. ab. s ab. ab."), "0 11. 22. 2 33. 44.");
    cr_assert_str_eq(steps_in("s abu abu s abu abu"), "0 111 222 2 333 444");
    cr_assert_str_eq(steps_in("abu abu n. abu abu n. abu"), "111 222 2. 333 444 4. 555");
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
        char *next = expected + strlen(script);
        for (const char *op = ops; *op; op++) {
            *next++ = (char)(*op == '.' ? '.' : step);
        }
        strcat(script, ops); // NOLINT(clang-analyzer-security.insecureAPI.strcpy): it fits
    }
}

Test(steps, are_found_in_any_network) {
    unsigned seed = 3;
    for (unsigned trial = 0; trial < 300; trial++) {
        char script[MOST_OPS] = "", expected[MOST_OPS] = "";
        unsigned layers = 1 + rand_r(&seed) % 12, tensors = 1 + rand_r(&seed) % 9;
        bool skips = rand_r(&seed) % 2;
        const char *embedding = rand_r(&seed) % 2 ? "e" : "";
        append(script, expected, "i", rand_r(&seed) % 9, '0');
        append(script, expected, "EABCABCL", rand_r(&seed) % 4, '0');
        for (const char *step = "12345678"; *step; step++) {
            append(script, expected, embedding, 1, *step);
            append(script, expected, "abc", layers, *step);
            append(script, expected, "l", 1, *step);
            append(script, expected, "wxyz", layers, *step);
            append(script, expected, ".", skips, *step);
            bool updates = !skips || *step == '2' || *step == '3' || rand_r(&seed) % 4;
            append(script, expected, "u", updates ? tensors : 0, *step);
        }
        cr_assert_str_eq(steps_in(script), expected, "\n%s\n%s", script, steps_in(script));
    }
}

// The host skips an update now and then, and a skipped step may have no kernel of its own.
Test(steps, are_found_in_any_accumulation) {
    unsigned seed = 5;
    for (unsigned trial = 0; trial < 300; trial++) {
        char script[MOST_OPS] = "", expected[MOST_OPS] = "";
        unsigned most = rand_r(&seed) % 2 ? 100 : 3, micro_batches = 1 + rand_r(&seed) % most;
        unsigned warm_up = rand_r(&seed) % 4, cast = rand_r(&seed) % 2, norm = rand_r(&seed) % 2;
        unsigned layers = 1 + rand_r(&seed) % 3;
        // With all three, the casts of the first skipped steps count with the steps before them.
        bool reads_each = rand_r(&seed) % 2 && !(cast && warm_up > 1);
        for (unsigned step = 1; step <= 12; step++) {
            char digit = (char)('0' + step % 10);
            bool skips = step <= warm_up || (step > warm_up + 3 && rand_r(&seed) % 3 == 0);
            append(script, expected, "k", cast, digit);
            for (unsigned i = 0; i < micro_batches; i++) {
                append(script, expected, "ab", layers, digit);
                append(script, expected, reads_each ? "cde." : "cde", 1, digit);
            }
            append(script, expected, norm ? "n." : ".", 1, digit);
            append(script, expected, "u", !skips, digit);
        }
        cr_assert_str_eq(steps_in(script), expected, "\n%s\n%s", script, steps_in(script));
    }
}

// steps_in asserts that the steps are in order, and that none is above the count.
Test(steps, never_go_back_whatever_runs) {
    static const char *const pieces[] = {"ab", "abcd", "AB", "ABCD", "hg", "u", "U", "s", "n", "."};
    unsigned seed = 7;
    for (unsigned trial = 0; trial < 3000; trial++) {
        char script[MOST_OPS] = "", unused[MOST_OPS];
        for (unsigned i = 0; i < 24; i++) {
            append(script, unused, "/", i % 8 == 7 && rand_r(&seed) % 2, '0');
            append(script, unused, pieces[rand_r(&seed) % 10], 1 + rand_r(&seed) % 2, '0');
        }
        steps_in(script);
    }
}
