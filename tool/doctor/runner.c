#include "tool/doctor/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "reports/delivery/launcher.h"
#include "settings/settings.h"
#include "tool/cli/messages.h"
#include "tool/doctor/checkup.h"
#include "tool/run/parts.h"

// The checkup program is installed beside the library.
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

static char *describe_exit(const Runner *runner, int code) {
    Strings errors = lines_of(runner->errors_path);
    char *text = text_format("it exited with status %d%s%s", code, errors.count > 0 ? ": " : "",
                             errors.count > 0 ? errors.items[0] : "");
    strings_free(&errors);
    return text;
}

static int run(Runner *runner, const char *const *command) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, runner->output_path,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (!runner->logs) {
        posix_spawn_file_actions_addopen(&files, STDERR_FILENO, runner->errors_path,
                                         O_WRONLY | O_CREAT | O_TRUNC, 0600);
    }
    pid_t pid;
    int status = 0;
    int error = posix_spawn(&pid, command[0], &files, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&files);
    if (error == 0 && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0) {
        error = errno;
    }
    strings_free(&runner->output);
    runner->output = lines_of(runner->output_path);
    int code = WEXITSTATUS(status);
    char *trouble = NULL;
    if (error != 0) {
        trouble = text_format("cannot run %s: %s", command[0], strerror(error));
    } else if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        trouble = text_format("it did not finish in %d seconds", CHECKUP_SECONDS);
    } else if (WIFSIGNALED(status)) {
        trouble = text_format("it was ended by a signal: %s", strsignal(WTERMSIG(status)));
    } else if (code == CHECKUP_DONE || (code <= CHECKUP_LACKS && runner->output.count > 0)) {
        return code;
    } else {
        trouble = describe_exit(runner, code);
    }
    *(char **)allocated(LIST_APPEND(&runner->output)) = allocated(trouble);
    return CHECKUP_FAILED;
}

const char *runner_last_line(const Runner *runner) {
    return runner->output.items[runner->output.count - 1];
}

int runner_run_alone(Runner *runner, const char *task) {
    return run(runner, (const char *[]){runner->checkup, task, NULL});
}

int runner_run_checked(Runner *runner, const char *option, const char *task) {
    unlink(runner->report_path);
    return run(runner, (const char *[]){"/proc/self/exe", "run", "--error-exitcode=0", option, "--",
                                        runner->checkup, task, NULL});
}

// The user's filters and suppressions would hide the planted NaN. A '%' in a path is an escape.
static bool use_own_settings(Runner *runner) {
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (setting != SETTING_CACHE && setting != SETTING_LOG) {
            unsetenv(setting_variable(setting));
        }
    }
    Settings settings;
    char error[256];
    if (!settings_from_environment(&settings, error, sizeof error)) {
        print_message("%s", error);
        return false;
    }
    runner->logs = settings.log_level != LOG_LEVEL_OFF;
    if (setenv("FIRSTNAN_DOCTOR_REPORT", runner->report_path, true) != 0 ||
        setenv(setting_variable(SETTING_OUTPUT), "%q{FIRSTNAN_DOCTOR_REPORT}", true) != 0) {
        exit_out_of_memory();
    }
    return true;
}

bool runner_open(Runner *runner, const char *library) {
    runner->checkup = find_checkup(library);
    runner->folder = runner->checkup ? parts_create() : NULL;
    if (!runner->folder) {
        return false;
    }
    runner->output_path = allocated(text_format("%s/output", runner->folder));
    runner->errors_path = allocated(text_format("%s/errors", runner->folder));
    // Under a launcher, `run` would add the rank to a name that lacks it.
    runner->report_path = allocated(
        text_format("%s/report.%u.json", runner->folder, launcher_placement().rank.number));
    return use_own_settings(runner);
}

void runner_close(Runner *runner) {
    if (runner->folder) {
        parts_remove(runner->folder);
    }
    strings_free(&runner->output);
    free(runner->output_path);
    free(runner->errors_path);
    free(runner->report_path);
    free(runner->folder);
    free(runner->checkup);
}
