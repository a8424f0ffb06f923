// Runs a program on the current target, alone or under firstnan, and examines what it left.
// Whatever goes wrong fails the calling test. Each test is a process of its own, so nothing that
// these functions return needs freeing.
#ifndef FIRSTNAN_TESTS_E2E_HARNESS_H
#define FIRSTNAN_TESTS_E2E_HARNESS_H

#include <cJSON.h>
#include <criterion/criterion.h>
#include <stdbool.h>

enum {
    STATUS_BAD = 66,
    STATUS_INCOMPLETE = 67
};

// Every field is optional. `args`, `options` and `env` are split and quoted as by a shell.
typedef struct {
    const char *program; // a name for `program_path`, or an absolute path
    const char *args;
    const char *options; // firstnan's
    const char *env;     // NAME=VALUE ..., overriding the harness's own
    const char *report;  // the file to read the report from, if not firstnan.json
    int timeout;         // in seconds, if not 120
} Job;

typedef struct {
    const char *command;
    const char *directory; // where it ran, which was empty before
    int status;            // -1 after a signal
    int signal;            // 0 when none
    const char *out;
    const char *err;
    const cJSON *report;   // NULL when none was written
    const cJSON *counters; // the simulator's; NULL on a GPU
} Run;

Run run_alone(const Job *job);
Run run_checked(const Job *job);   // firstnan OPTIONS PROGRAM ARGS
Run run_preloaded(const Job *job); // LD_PRELOAD=libfirstnan.so PROGRAM ARGS

// Repeats a block with `options` set to the flags of each method in turn.
#define FOR_EACH_METHOD(options)                                                                   \
    for (const char *const *each = (const char *[]){"--method scan", "--method auto", NULL},       \
                           *(options);                                                             \
         ((options) = *each); each++)

bool on_simulator(void);
void require_simulator(void); // skips the test on a GPU
void require_gpu(void);       // skips it on the simulator

// printf into a new string.
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));
// A file of the build folder, wherever that is now: "inject/libfirstnan.so".
const char *build_path(const char *relative);
// The folder of the simulator's libraries.
const char *simulator_path(void);
// The trainer, "train", or a program of tests/programs, with the runtime that the target asks for.
const char *program_path(const char *name);

// A path is keys and indices with dots between: "findings.0.call". `report_find` gives NULL for
// what is absent; the others fail the test unless the value is there and has their type.
const cJSON *report_find(const Run *run, const char *path);
const char *report_text(const Run *run, const char *path);
double report_number(const Run *run, const char *path);
int report_length(const Run *run, const char *path);
double sim_counter(const Run *run, const char *path); // true counts as 1

// The command, how it ended and its standard error, for the message of an assertion.
const char *run_describe(const Run *run);

// Whether `part` occurs in `whole`, where firstnan may have wrapped it at any of its spaces.
bool has_text(const char *whole, const char *part);

void expect_status(const Run *run, int status);
void expect_contains(const char *whole, const char *part); // as `has_text` sees it
void expect_text(const Run *run, const char *path, const char *expected);
void expect_number(const Run *run, const char *path, double expected);
// Status 0, the verdict `clean`, no finding, and at least one op with all of them checked.
void expect_clean(const Run *run);
// The verdict `bad`, with this origin first. The status is left to `expect_status`.
void expect_first_bad(const Run *run, const char *op, int call);

#endif
