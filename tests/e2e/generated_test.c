// Each fault, and no fault, in trainers of many shapes. tests/programs/trainers makes them from a
// seed, and knows their answers. E2E_SEEDS sets how many seeds each fault gets.
#include <criterion/parameterized.h>
#include <stdlib.h>
#include <string.h>

#include "tests/e2e/harness.h"
#include "tests/programs/trainers/faults.h"

enum {
    SEEDS = 15,
    HEALTHY_SEEDS_FACTOR = 5
};

static const char *text_of(const cJSON *value) {
    return cJSON_IsString(value) ? value->valuestring : value ? cJSON_Print(value) : "";
}

static const char *expected(const cJSON *answer, const char *key) {
    return text_of(cJSON_GetObjectItem(answer, key));
}

// An answer has "" or 0 for what the rules do not settle. It names a kernel without its template
// arguments.
static const char *difference(const Run *run, const char *path, const char *wanted) {
    const char *actual = text_of(report_find(run, path));
    actual = text("%.*s", (int)strcspn(actual, "<"), actual);
    return !*wanted || strcmp(wanted, "0") == 0 || strcmp(actual, wanted) == 0
               ? ""
               : text("%s is '%s', not '%s'; ", path, actual, wanted);
}

static void check_trainer(unsigned seed, Fault fault) {
    const char *args = text("%u %s", seed, FAULTS[fault].name);
    Job job = {
        .program = "trainers", .args = text("%s answer", args), .env = "FIRSTNAN_SIM_FILL=ff"};
    Run alone = run_alone(&job);
    expect_status(&alone, 0);
    const char *answer_line = strchr(alone.out, '{');
    const cJSON *answer = cJSON_Parse(answer_line);
    cr_assert_not_null(answer, "no answer in: %s", alone.out);

    job.args = args;
    Run run = run_checked(&job);
    cr_expect_str_eq(run.out, text("%.*s", (int)(answer_line - alone.out), alone.out),
                     "the trainer's results changed\n$ %s", run.command);
    const char *wrong = text("%s%s%s%s%s", difference(&run, "verdict", expected(answer, "verdict")),
                             difference(&run, "first_bad.op", expected(answer, "op")),
                             difference(&run, "first_bad.call", expected(answer, "call")),
                             difference(&run, "steps.count", expected(answer, "steps")),
                             difference(&run, "first_bad.cause", expected(answer, "cause")));
    cr_expect_str_empty(wrong, "trainers %s: %s\n%s$ %s", args, wrong, run.out, run.command);
}

ParameterizedTestParameters(generated, trainers_get_their_answers) {
    static Fault faults[FAULT_COUNT];
    for (Fault fault = 0; fault < FAULT_COUNT; fault++) {
        faults[fault] = fault;
    }
    return cr_make_param_array(Fault, faults, FAULT_COUNT);
}

ParameterizedTest(const Fault *fault, generated, trainers_get_their_answers) {
    if (*fault == UNZEROED_GRADIENT) {
        require_simulator();
    }
    const char *wanted = getenv("E2E_SEEDS");
    unsigned seeds = wanted ? strtoul(wanted, NULL, 10) : SEEDS;
    cr_assert_gt(seeds, 0, "E2E_SEEDS must be a positive number");
    seeds *= *fault == NO_FAULT ? HEALTHY_SEEDS_FACTOR : 1;
    for (unsigned i = 0; i < seeds; i++) {
        check_trainer(i * FAULT_COUNT + *fault, *fault); // Each fault meets other shapes.
    }
}
