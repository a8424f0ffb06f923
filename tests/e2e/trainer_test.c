// The example trainer: alone, healthy under firstnan, with its bug, and with planted NaNs.
#include "tests/e2e/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_STEPS = 64,
    MAX_OPERATORS = 64
};

// Defines a test twice, for `--method scan` and for `--method auto`, which it gets as `options`.
#define TEST_BOTH_METHODS(name)                                                                    \
    static void name(const char *options);                                                         \
    Test(trainer, name##_by_scan) {                                                                \
        name("--method scan");                                                                     \
    }                                                                                              \
    Test(trainer, name##_by_auto) {                                                                \
        name("--method auto");                                                                     \
    }                                                                                              \
    static void name(const char *options)

typedef struct {
    int steps;
    double at[MAX_STEPS + 1]; // steps count from 1
} Losses;

static Losses losses_of(const Run *run) {
    Losses losses = {0};
    for (const char *rest = run->out; (rest = strstr(rest, "loss "));) {
        cr_assert_lt(losses.steps, MAX_STEPS);
        rest += strlen("loss ");
        losses.at[++losses.steps] = strtod(rest, NULL);
    }
    cr_assert_gt(losses.steps, 0, "no loss was printed\n%s", run_describe(run));
    return losses;
}

// 0 when there is none.
static int first_bad_step(const Losses *losses) {
    for (int step = 1; step <= losses->steps; step++) {
        if (!isfinite(losses->at[step])) {
            return step;
        }
    }
    return 0;
}

Test(trainer, learns) {
    Run run = run_alone(&(Job){.program = "train"});
    expect_status(&run, 0);
    Losses losses = losses_of(&run);
    cr_assert_eq(first_bad_step(&losses), 0, "%s", run.out);
    // Guessing among 8 classes costs log 8. Each batch is new, so this is no memorising.
    cr_assert_gt(losses.at[1], 0.9 * log(8), "%s", run.out);
    cr_assert_lt(losses.at[losses.steps], 0.1 * log(8), "%s", run.out);
}

Test(trainer, bug_bites_after_the_loss_has_fallen_whatever_the_seed) {
    for (int seed = 2; seed <= 9; seed++) {
        Run run = run_alone(&(Job){.program = "train", .args = text("--bug --seed %d", seed)});
        expect_status(&run, 0);
        Losses losses = losses_of(&run);
        int step = first_bad_step(&losses);
        cr_assert_gt(step, 10, "%s", run.out);
        cr_assert_lt(losses.at[step - 1], losses.at[1] / 4, "%s", run.out);
    }
}

Test(trainer, explains_a_wrong_flag) {
    const char *cases[][2] = {
        {"--steps 0", "--steps takes a whole number from 1"},
        {"--batch 12x", "not '12x'"},
        {"--hidden 99999999999999999999", "--hidden takes"},
        {"--seed=", "--seed takes"},
        {"--layers", "see --help"},
        {"--wide", "see --help"},
        {"40", "unexpected argument '40'"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Run run = run_alone(&(Job){.program = "train", .args = cases[i][0]});
        expect_status(&run, 2);
        expect_contains(run.err, cases[i][1]);
    }
}

static void expect_clean_and_unchanged(const Job *job) {
    Run alone = run_alone(&(Job){.program = job->program, .args = job->args});
    expect_status(&alone, 0);
    Run checked = run_checked(job);
    expect_clean(&checked);
    cr_assert_eq(strcmp(checked.out, alone.out), 0, "alone:\n%s\nchecked:\n%s", alone.out,
                 checked.out);
}

TEST_BOTH_METHODS(is_clean_and_prints_the_same_losses) {
    expect_clean_and_unchanged(&(Job){.program = "train", .options = options});
}

TEST_BOTH_METHODS(is_clean_at_odd_sizes) {
    const char *args = "--steps 4 --batch 7 --hidden 13 --layers 3";
    expect_clean_and_unchanged(&(Job){.program = "train", .options = options, .args = args});
}

TEST_BOTH_METHODS(is_clean_when_fresh_memory_holds_nan) {
    require_simulator();
    const char *env = "FIRSTNAN_SIM_FILL=ff";
    expect_clean_and_unchanged(
        &(Job){.program = "train", .options = options, .args = "--steps 4", .env = env});
}

// The line of the innermost frame that is in network.cu.
static int line_in_network(const Run *run, const char *stack) {
    for (int i = 0; i < report_length(run, stack); i++) {
        const char *file = cJSON_GetStringValue(report_find(run, text("%s.%d.file", stack, i)));
        if (file && strstr(file, "tool/example/network.cu")) {
            return (int)report_number(run, text("%s.%d.line", stack, i));
        }
    }
    return 0;
}

TEST_BOTH_METHODS(bug_is_traced_to_its_operator_call_and_line) {
    Run run = run_checked(&(Job){.program = "train", .options = options, .args = "--bug"});
    expect_status(&run, STATUS_BAD);
    Losses losses = losses_of(&run);
    int step = first_bad_step(&losses);
    expect_first_bad(&run, "softmax_loss", step);
    cr_assert_eq(line_in_network(&run, "first_bad.stack"), SOFTMAX_LAUNCH_LINE, "%s",
                 run_describe(&run));

    expect_contains(run.err, "softmax_loss");
    expect_contains(run.err, text("call %d", step));
    expect_contains(run.err, text("network.cu:%d", SOFTMAX_LAUNCH_LINE));
}

// The simulator plants by kernel name, but one kernel may be several operators: a GEMM has three
// call stacks. So each launch of a name within one step gets a NaN in turn, and the findings must
// go through that step's calls of that name's operators, each once and in order.
enum {
    PLANT_STEPS = 3,
    PLANT_STEP = 2
};

static Run run_small(const char *options, const char *env) {
    const char *args = text("--steps %d --batch 8 --hidden 16", PLANT_STEPS);
    return run_checked(&(Job){.program = "train", .options = options, .args = args, .env = env});
}

static const char *operator_name(const Run *clean, int index) {
    return report_text(clean, text("operators.%d.name", index));
}

static int calls_per_step(const Run *clean, int index) {
    int calls = (int)report_number(clean, text("operators.%d.calls", index));
    cr_assert_eq(calls % PLANT_STEPS, 0, "%s is not part of every step",
                 operator_name(clean, index));
    return calls / PLANT_STEPS;
}

// Which operator of the clean run has the call stack that `planted` blames.
static int blamed_operator(const Run *clean, const Run *planted) {
    const cJSON *stack = report_find(planted, "first_bad.stack");
    int index = 0;
    while (index < report_length(clean, "operators") &&
           !cJSON_Compare(stack, report_find(clean, text("operators.%d.stack", index)), true)) {
        index++;
    }
    cr_assert_lt(index, report_length(clean, "operators"), "no operator has the blamed stack\n%s",
                 run_describe(planted));
    return index;
}

// Mangled names hold each identifier behind its length, which tells relu from relu_backward.
static const char *launch_pattern(const char *name) {
    return strstr(name, "Gemm") ? "gemm" : text("_Z%zu%s", strlen(name), name);
}

static void plant_in_each_launch(const char *options, const Run *clean, const char *name,
                                 int *traced) {
    int launches = 0;
    for (int i = 0; i < report_length(clean, "operators"); i++) {
        launches += strcmp(operator_name(clean, i), name) == 0 ? calls_per_step(clean, i) : 0;
    }
    int newest = -1;
    for (int i = 1; i <= launches; i++) {
        int launch = (PLANT_STEP - 1) * launches + i;
        Run run =
            run_small(options, text("FIRSTNAN_SIM_PLANT=%s:%d", launch_pattern(name), launch));
        cr_assert_eq(sim_counter(&run, "planted"), 1, "%s", run_describe(&run));
        expect_status(&run, STATUS_BAD);

        int index = blamed_operator(clean, &run);
        if (traced[index]++ == 0) {
            cr_assert_gt(index, newest, "blamed out of order\n%s", run_describe(&run));
            newest = index;
        }
        int call = (PLANT_STEP - 1) * calls_per_step(clean, index) + traced[index];
        expect_first_bad(&run, name, call);
        expect_text(&run, "first_bad.value", "nan");
    }
}

TEST_BOTH_METHODS(nan_planted_in_any_op_of_a_step_is_traced_to_it) {
    require_simulator();
    Run clean = run_small(options, NULL);
    expect_clean(&clean);
    int operators = report_length(&clean, "operators");
    cr_assert_geq(operators, 12, "the step has 12 places that launch\n%s", run_describe(&clean));
    cr_assert_leq(operators, MAX_OPERATORS);

    int traced[MAX_OPERATORS] = {0};
    for (int i = 0; i < operators; i++) {
        if (traced[i] == 0) {
            plant_in_each_launch(options, &clean, operator_name(&clean, i), traced);
        }
        cr_assert_eq(traced[i], calls_per_step(&clean, i), "operator %d, %s, was blamed %d times",
                     i, operator_name(&clean, i), traced[i]);
    }
}

TEST_BOTH_METHODS(graph_has_the_same_losses_and_the_same_origin) {
    Run eager = run_checked(&(Job){.program = "train", .args = "--bug", .options = options});
    Run run = run_checked(&(Job){.program = "train", .args = "--bug --graph", .options = options});
    cr_assert_str_eq(run.out, eager.out);
    expect_status(&run, STATUS_BAD);
    int step = (int)report_number(&eager, "first_bad.step");
    expect_first_bad(&run, "softmax_loss", step);
    expect_number(&run, "first_bad.step", step);
    expect_number(&run, "coverage.checked", report_number(&eager, "coverage.checked"));
    cr_assert_eq(report_length(&run, "findings"), report_length(&eager, "findings"));
}
