// Each trial is a whole `firstnan run` of the checkup program, judged by the report that it leaves.
#include "tool/doctor/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "reports/json/read.h"
#include "reports/launcher.h"
#include "reports/settings.h"
#include "tool/doctor/checkup.h"
#include "tool/messages.h"
#include "tool/parts.h"
#include "tool/preload.h"
#include "tool/status.h"

typedef struct {
    Method method; // that must catch it
    const char *choice, *task, *op, *where;
} Trial;

static const Trial trials[] = {
    {METHOD_PROBE, "--method=auto", "kernel", CHECKUP_KERNEL, "a kernel, under --method auto"},
    {METHOD_INFERRED, "--method=scan", "kernel", CHECKUP_KERNEL, "a kernel, under --method scan"},
    {METHOD_SCAN, "--method=auto", "gemm", CHECKUP_GEMM, "a cuBLAS call"},
};

typedef struct {
    Outline *outline;
    char *checkup, *folder, *output_path, *errors_path, *report_path;
    Strings output; // the lines of the last command
} Doctor;

// It is installed beside the library.
static char *find_checkup(const char *library) {
    static const char *const places[] = {".", "../tool/doctor"};
    int folder_length = (int)(strrchr(library, '/') - library);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        char *path =
            allocated(text_format("%.*s/%s/" CHECKUP_PROGRAM, folder_length, library, places[i]));
        if (access(path, X_OK) == 0) {
            return path;
        }
        free(path);
    }
    print_message("cannot find " CHECKUP_PROGRAM " beside %s", library);
    return NULL;
}

static Strings lines_of(const char *path) {
    Strings lines = {0};
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    while (file && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        if (!strings_add(&lines, line)) {
            exit_out_of_memory();
        }
    }
    free(line);
    if (file) {
        fclose(file);
    }
    return lines;
}

static char *describe_exit(const Doctor *doctor, int code) {
    Strings errors = lines_of(doctor->errors_path);
    char *text = text_format("it exited with status %d%s%s", code, errors.count > 0 ? ": " : "",
                             errors.count > 0 ? errors.items[0] : "");
    strings_free(&errors);
    return text;
}

// Gives its exit status. Whatever went wrong, the last line of `doctor->output` then says what.
static int run_quietly(Doctor *doctor, const char *const *command) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, doctor->output_path,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, doctor->errors_path,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t pid;
    int status = 0;
    int error = posix_spawn(&pid, command[0], &files, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error == 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
        error = errno;
    }
    strings_free(&doctor->output);
    doctor->output = lines_of(doctor->output_path);
    int code = WEXITSTATUS(status);
    char *trouble = NULL;
    if (error != 0) {
        trouble = text_format("cannot run %s: %s", command[0], strerror(error));
    } else if (WIFSIGNALED(status)) {
        trouble = text_format("it was ended by a signal: %s", strsignal(WTERMSIG(status)));
    } else if (code == CHECKUP_DONE || (code <= CHECKUP_LACKS && doctor->output.count > 0)) {
        return code;
    } else {
        trouble = describe_exit(doctor, code);
    }
    *(char **)allocated(LIST_APPEND(&doctor->output)) = allocated(trouble);
    return CHECKUP_FAILED;
}

static const char *last_line(const Doctor *doctor) {
    return doctor->output.items[doctor->output.count - 1];
}

static int describe(Doctor *doctor, const char *library) {
    static const char *const labels[] = {"driver", "device", "cuBLAS", "cuBLASLt", "cuRAND",
                                         "cuDNN",  "NCCL",   "CUPTI",  "libunwind"};
    outline_add(doctor->outline, heading(PRIORITY_HIGH, STYLE_PLAIN), "firstnan " FIRSTNAN_VERSION);
    outline_add(doctor->outline, fact("preload", PRIORITY_HIGH), "%s", library);
    int status = run_quietly(doctor, (const char *[]){doctor->checkup, "describe", NULL});
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) {
        size_t length = strlen(labels[i]);
        for (size_t j = 0; j < doctor->output.count; j++) {
            const char *line = doctor->output.items[j];
            if (strncmp(line, labels[i], length) == 0 && line[length] == '\t') {
                outline_add(doctor->outline, fact(labels[i], PRIORITY_HIGH), "%s",
                            line + length + 1);
            }
        }
    }
    return status;
}

// Why the report is not what the trial should give, to be freed, or NULL if it is.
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
    if (!op->name || strcmp(op->name, trial->op) != 0 || finding->call != CHECKUP_BAD_CALL ||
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

static int run_trial(Doctor *doctor, const Trial *trial) {
    Role role = fact(method_name(trial->method), PRIORITY_HIGH);
    unlink(doctor->report_path);
    int status = run_quietly(doctor, (const char *[]){"/proc/self/exe", "run", "--error-exitcode=0",
                                                      trial->choice, "--", doctor->checkup,
                                                      trial->task, NULL});
    if (status == CHECKUP_LACKS) {
        outline_add(doctor->outline, role, "not tried: %s", last_line(doctor));
        return status;
    }
    char *fault = status == CHECKUP_DONE ? fault_in_file(doctor->report_path, trial)
                                         : allocated(strdup(last_line(doctor)));
    if (!fault) {
        outline_add(doctor->outline, role, "caught in %s", trial->where);
        return CHECKUP_DONE;
    }
    role.style = STYLE_WARNING;
    outline_add(doctor->outline, role, "FAILED in %s: %s", trial->where, fault);
    free(fault);
    return CHECKUP_FAILED;
}

static int run_trials(Doctor *doctor) {
    outline_add(doctor->outline, heading(PRIORITY_HIGH, STYLE_PLAIN),
                "a NaN, planted on device 0 for each method");
    size_t count = sizeof trials / sizeof *trials, caught = 0, failed = 0;
    for (size_t i = 0; i < count; i++) {
        int status = run_trial(doctor, &trials[i]);
        caught += status == CHECKUP_DONE;
        failed += status == CHECKUP_FAILED;
    }
    if (failed > 0 || caught == 0) {
        outline_add(doctor->outline, heading(PRIORITY_HIGH, STYLE_BAD),
                    "%zu of firstnan's %zu methods worked on this machine", caught, count);
        return STATUS_BAD;
    }
    outline_add(doctor->outline, heading(PRIORITY_HIGH, STYLE_GOOD),
                "firstnan catches NaN on this machine, by %s",
                caught == count ? "every method" : "each method that could be tried");
    return STATUS_CLEAN;
}

// The user's filters and suppressions would hide the planted NaN. A '%' in a path is an escape.
static void use_own_settings(const Doctor *doctor) {
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (setting != SETTING_CACHE) {
            unsetenv(setting_variable(setting));
        }
    }
    if (setenv("FIRSTNAN_DOCTOR_REPORT", doctor->report_path, true) != 0 ||
        setenv(setting_variable(SETTING_OUTPUT), "%q{FIRSTNAN_DOCTOR_REPORT}", true) != 0) {
        exit_out_of_memory();
    }
}

static int examine_in_folder(Doctor *doctor, const char *library) {
    doctor->output_path = allocated(text_format("%s/output", doctor->folder));
    doctor->errors_path = allocated(text_format("%s/errors", doctor->folder));
    // Under a launcher, `run` would add the rank to a name that lacks it.
    doctor->report_path = allocated(
        text_format("%s/report.%u.json", doctor->folder, launcher_placement().rank.number));
    use_own_settings(doctor);
    if (describe(doctor, library) == CHECKUP_DONE) {
        return run_trials(doctor);
    }
    outline_add(doctor->outline, heading(PRIORITY_HIGH, STYLE_WARNING),
                "nothing can be checked on this machine");
    outline_add(doctor->outline, fact("because", PRIORITY_HIGH), "%s", last_line(doctor));
    outline_add(doctor->outline, fact("still", PRIORITY_HIGH),
                "report, gate and merge work, since they need no GPU");
    return STATUS_INCOMPLETE;
}

int examine_machine(Outline *outline) {
    char *library = preload_find_library();
    Doctor doctor = {.outline = outline, .checkup = library ? find_checkup(library) : NULL};
    doctor.folder = doctor.checkup ? parts_create() : NULL;
    int status = STATUS_OWN_FAILURE;
    if (doctor.folder) {
        status = examine_in_folder(&doctor, library);
        parts_remove(doctor.folder);
    }
    strings_free(&doctor.output);
    free(doctor.output_path);
    free(doctor.errors_path);
    free(doctor.report_path);
    free(doctor.folder);
    free(doctor.checkup);
    free(library);
    return status;
}
