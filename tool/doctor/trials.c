// Each trial is a whole `firstnan run` of the checkup program, judged by the report that it leaves.
#include "tool/doctor/trials.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reports/explain/phrases.h"
#include "reports/json/read.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"
#include "tool/doctor/checkup.h"

typedef struct {
    const char *label, *task;
    Method method; // the one that must catch the NaN
    const char *where;
} Trial;

static const Trial trials[] = {
    {"probe", "kernel", METHOD_PROBE, "a kernel, under --method auto"},
    {"inferred", "kernel", METHOD_INFERRED, "a kernel, under --method scan"},
    {"scan", "gemm", METHOD_SCAN, "a cuBLAS call"},
    {"library", "library", METHOD_PROBE, "a CUkernel with this toolkit's PTX"},
    {"graph", "library-graph", METHOD_PROBE, "a captured CUkernel"},
    {"graph", "gemm-graph", METHOD_SCAN, "a captured cuBLAS call"},
    {"runtime", "runtime", METHOD_PROBE, "a kernel that the static runtime launched"},
    {"runtime", "runtime-graph", METHOD_PROBE, "a kernel that the static runtime captured"},
};

typedef enum {
    TRIAL_CAUGHT,
    TRIAL_FAILED,
    TRIAL_NOT_TRIED,
    TRIAL_RESULT_COUNT
} TrialResult;

// Returns what is wrong with the trial's report, to be freed, or NULL if nothing is.
static char *fault_in(const Report *report, const Trial *trial) {
    const Finding *finding = report_first_bad(report);
    if (!finding) {
        const char *reason = report->problems.count > 0 ? report->problems.items[0] : NULL;
        for (size_t i = 0; i < report->operators.count && !reason; i++) {
            reason = report->operators.items[i].unchecked_reason;
        }
        return allocated(strdup(reason ? reason : "the report has no error"));
    }
    const Operator *op = &report->operators.items[finding->operator_index];
    const char *name = trial->method == METHOD_SCAN ? CHECKUP_GEMM : CHECKUP_KERNEL;
    if (!op->name || strcmp(op->name, name) != 0 || finding->call != CHECKUP_BAD_CALL ||
        finding->value != VALUE_NAN || finding->output.first_index != CHECKUP_BAD_INDEX ||
        op->bad_calls != 1) {
        return allocated(text_format("the report has it in the wrong place: %s, call %" PRIu64,
                                     op->name ? op->name : "?", finding->call));
    }
    if (op->method != trial->method) {
        return allocated(text_format("only another method caught it: %s", op->fallback_reason
                                                                              ? op->fallback_reason
                                                                              : "no reason given"));
    }
    return NULL;
}

static char *fault_in_file(const char *path, const Trial *trial) {
    Report report;
    ReadError error;
    if (!report_load(path, &report, &error)) {
        return allocated(text_format("its report cannot be read: %s", error.message));
    }
    char *fault = fault_in(&report, trial);
    report_free(&report);
    return fault;
}

// The program failed under firstnan. A run without firstnan shows whose fault that is. A wrong
// result fails the trial in any case, since then no verdict on this machine can be trusted.
static TrialResult compare_with_run_alone(Runner *runner, const Trial *trial, int status,
                                          char **why) {
    char *checked = allocated(strdup(runner_last_line(runner)));
    bool works_alone = runner_run_alone(runner, trial->task) == CHECKUP_DONE;
    bool is_same = !works_alone && strcmp(checked, runner_last_line(runner)) == 0;
    if (works_alone) {
        *why = text_format("%s. Without firstnan the program works.", checked);
    } else if (is_same) {
        *why = text_format("%s. The same happens without firstnan.", checked);
    } else {
        *why = text_format("%s. Without firstnan, %s.", checked, runner_last_line(runner));
    }
    allocated(*why);
    free(checked);
    return is_same && status != CHECKUP_WRONG_RESULT ? TRIAL_NOT_TRIED : TRIAL_FAILED;
}

// Unless the NaN was caught, `why` is set to a text that is to be freed.
static TrialResult judge(Runner *runner, const Trial *trial, char **why) {
    const char *option = trial->method == METHOD_INFERRED ? "--method=scan" : "--method=auto";
    int status = runner_run_checked(runner, option, trial->task);
    if (status != CHECKUP_DONE) {
        return compare_with_run_alone(runner, trial, status, why);
    }
    *why = fault_in_file(runner->report_path, trial);
    return *why ? TRIAL_FAILED : TRIAL_CAUGHT;
}

static TrialResult run_trial(Runner *runner, Outline *outline, const Trial *trial) {
    print_outline(outline); // a trial may hang, and the user may then end the doctor
    Role role = fact(trial->label, PRIORITY_HIGH);
    char *why;
    TrialResult result = judge(runner, trial, &why);
    if (result == TRIAL_CAUGHT) {
        outline_add(outline, role, "caught in %s", trial->where);
    } else if (result == TRIAL_NOT_TRIED) {
        outline_add(outline, role, "not tried in %s: %s", trial->where, why);
    } else {
        role.style = STYLE_WARNING;
        outline_add(outline, role, "FAILED in %s: %s", trial->where, why);
    }
    free(why);
    return result;
}

static void offer_log(Outline *outline) {
    Text command = {0};
    text_add(&command, "FIRSTNAN_LOG=info ");
    phrase_shell_word(&command, program_invocation_name);
    text_add(&command, " doctor");
    outline_take(outline, (Role){"for more", PRIORITY_HIGH, STYLE_CODE}, &command);
}

int run_trials(Runner *runner, Outline *outline) {
    outline_add(outline, heading(PRIORITY_HIGH, STYLE_PLAIN),
                "a NaN, planted on device 0 on each path");
    size_t count = sizeof trials / sizeof *trials, results[TRIAL_RESULT_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        results[run_trial(runner, outline, &trials[i])]++;
    }
    size_t tried = count - results[TRIAL_NOT_TRIED];
    if (tried == 0) {
        outline_add(outline, heading(PRIORITY_HIGH, STYLE_WARNING),
                    "no path could be tried on this machine");
        return STATUS_INCOMPLETE;
    }
    if (results[TRIAL_FAILED] > 0) {
        outline_add(outline, heading(PRIORITY_HIGH, STYLE_BAD),
                    "%zu of the %zu paths that were tried failed on this machine",
                    results[TRIAL_FAILED], tried);
        if (!runner->logs) {
            offer_log(outline);
        }
        return STATUS_BAD;
    }
    Role good = heading(PRIORITY_HIGH, STYLE_GOOD);
    if (tried == count) {
        outline_add(outline, good, "firstnan catches NaN on this machine, on every path");
    } else {
        outline_add(
            outline, good,
            "firstnan catches NaN on this machine, on the %zu of %zu paths that could be tried",
            tried, count);
    }
    return STATUS_CLEAN;
}
