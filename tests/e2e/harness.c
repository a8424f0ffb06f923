// Starts the harness's programs, each in a directory of its own, and collects their output.
#include "tests/e2e/harness.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wordexp.h>

#include "tests/e2e/target.h"

enum {
    DEFAULT_TIMEOUT = 120,
    MAX_WORDS = 128
};

typedef struct {
    const char *words[MAX_WORDS + 1]; // ends with NULL
    size_t count;
} Command;

bool on_simulator(void) {
    return target_current() == TARGET_SIMULATOR;
}

void require_simulator(void) {
    if (!on_simulator()) {
        cr_skip_test("needs the simulator");
    }
}

void require_gpu(void) {
    if (on_simulator()) {
        cr_skip_test("needs a GPU");
    }
}

const char *text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *result;
    int length = vasprintf(&result, format, arguments);
    va_end(arguments);
    cr_assert_geq(length, 0, "out of memory");
    return result;
}

const char *build_path(const char *relative) {
    char *self = realpath("/proc/self/exe", NULL); // BUILD/tests/e2e/e2e
    cr_assert_not_null(self, "cannot find this executable: %s", strerror(errno));
    const char *path = text("%s/%s", dirname(dirname(dirname(self))), relative);
    free(self);
    return path;
}

const char *simulator_path(void) {
    const char *elsewhere = getenv("E2E_SIMULATOR"); // a pack holds none
    return elsewhere ? elsewhere : build_path("tests/sim");
}

const char *program_path(const char *name) {
    const char *folder = strcmp(name, "train") == 0 ? "tool/example" : "tests/programs";
    const char *suffix = target_current() == TARGET_GPU_STATIC ? "-static" : "";
    const char *path = build_path(text("%s/%s%s", folder, name, suffix));
    cr_assert_eq(access(path, X_OK), 0, "%s: %s", path, strerror(errno));
    return path;
}

static void add_word(Command *command, const char *word) {
    cr_assert_lt(command->count, MAX_WORDS, "the command has too many words");
    command->words[command->count++] = word;
}

static void add_words(Command *command, const char *line) {
    if (!line) {
        return;
    }
    wordexp_t split;
    cr_assert_eq(wordexp(line, &split, WRDE_NOCMD), 0, "cannot split into words: %s", line);
    for (size_t i = 0; i < split.we_wordc; i++) {
        add_word(command, text("%s", split.we_wordv[i]));
    }
    wordfree(&split);
}

static const char *command_line(const Command *command) {
    const char *line = command->words[0];
    for (size_t i = 1; i < command->count; i++) {
        line = text("%s %s", line, command->words[i]);
    }
    return line;
}

// NULL when there is no such file.
static const char *read_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file) {
        return NULL;
    }
    char *contents = NULL;
    size_t capacity = 0;
    bool empty = getdelim(&contents, &capacity, '\0', file) < 0;
    fclose(file);
    const char *result = text("%s", empty ? "" : contents);
    free(contents);
    return result;
}

static const cJSON *read_json(const char *path) {
    const char *contents = read_file(path);
    if (!contents) {
        return NULL;
    }
    const cJSON *json = cJSON_ParseWithOpts(contents, NULL, true);
    cr_assert_not_null(json, "%s is not JSON", path);
    return json;
}

// Holds the harness's files for one run, and the program's directory `work`.
static const char *make_scratch(void) {
    char *scratch = (char *)text("%s/%s.%s-XXXXXX", getenv("E2E_SCRATCH"),
                                 criterion_current_suite->name, criterion_current_test->name);
    cr_assert(mkdtemp(scratch) && mkdir(text("%s/work", scratch), 0700) == 0,
              "cannot create %s: %s", scratch, strerror(errno));
    return scratch;
}

// The child leads a process group, so that a timeout can end all that it started.
static pid_t spawn(const Command *command, const char *scratch) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addchdir_np(&files, scratch);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "stdout", O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "stderr", O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addchdir_np(&files, "work");

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    pid_t child;
    int error = posix_spawnp(&child, command->words[0], &files, &attributes,
                             (char *const *)command->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    cr_assert_eq(error, 0, "cannot run %s: %s", command->words[0], strerror(error));
    return child;
}

// False when the child had to be killed.
static bool wait_for(pid_t child, int timeout, int *status) {
    time_t deadline = time(NULL) + timeout;
    pid_t ended;
    while ((ended = waitpid(child, status, WNOHANG)) == 0) {
        if (time(NULL) > deadline) {
            kill(-child, SIGKILL);
            waitpid(child, status, 0);
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
    cr_assert_eq(ended, child, "waitpid: %s", strerror(errno));
    return true;
}

static void add_simulator(Command *command, const char *scratch) {
    const char *inherited = getenv("LD_LIBRARY_PATH");
    const char *rest = inherited && *inherited ? text(":%s", inherited) : "";
    add_word(command, text("LD_LIBRARY_PATH=%s%s", simulator_path(), rest));
    add_word(command, text("FIRSTNAN_SIM_STATS=%s/counters.json", scratch));
}

// Runs: env VARIABLES PREFIX OPTIONS PROGRAM ARGS
static Run run_job(const Job *job, const char *prefix, const char *options) {
    const char *scratch = make_scratch();
    Command command = {.words = {"env"}, .count = 1};
    add_word(&command, text("FIRSTNAN_CACHE=%s/cache", getenv("E2E_SCRATCH")));
    if (on_simulator()) {
        add_simulator(&command, scratch);
    }
    add_words(&command, job->env);
    if (prefix) {
        add_word(&command, prefix);
    }
    add_words(&command, options);
    if (job->program) {
        add_word(&command, job->program[0] == '/' ? job->program : program_path(job->program));
    }
    add_words(&command, job->args);

    int timeout = job->timeout ? job->timeout : DEFAULT_TIMEOUT;
    int status;
    bool in_time = wait_for(spawn(&command, scratch), timeout, &status);
    Run run = {
        .command = command_line(&command),
        .directory = text("%s/work", scratch),
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .out = read_file(text("%s/stdout", scratch)),
        .err = read_file(text("%s/stderr", scratch)),
    };
    cr_assert(in_time, "still running after %d s\n%s", timeout, run_describe(&run));
    const char *report = job->report ? job->report : "firstnan.json";
    run.report = read_json(text("%s/%s", run.directory, report));
    const char *counters = read_file(text("%s/counters.json", scratch)); // empty after a kill
    run.counters = counters ? cJSON_Parse(counters) : NULL;
    return run;
}

Run run_alone(const Job *job) {
    return run_job(job, NULL, NULL);
}

Run run_checked(const Job *job) {
    return run_job(job, build_path("tool/firstnan"), job->options);
}

Run run_preloaded(const Job *job) {
    return run_job(job, text("LD_PRELOAD=%s", build_path("inject/libfirstnan.so")), NULL);
}
