// Starts the end-to-end tests: in a clean environment, under one scratch directory, and all
// skipped when their target is a GPU that the machine lacks.
#include <criterion/criterion.h>
#include <criterion/internal/ordered-set.h>
#include <err.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/e2e/target.h"
#include "tests/schema/keep.h"

enum {
    EXIT_SKIPPED = 77 // as Meson reads it
};

static void forget_firstnan_variables(void) {
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "FIRSTNAN_", strlen("FIRSTNAN_")) != 0) {
            entry++;
            continue;
        }
        char *name = strndup(*entry, strcspn(*entry, "="));
        if (!name || unsetenv(name) != 0) {
            err(EXIT_FAILURE, "cannot unset %s", *entry);
        }
        free(name);
        entry = environ;
    }
}

static void disable_all(struct criterion_test_set *tests) {
    FOREACH_SET(struct criterion_suite_set * suite, tests->suites) {
        if (suite->tests) {
            FOREACH_SET(struct criterion_test * test, suite->tests) {
                test->data->disabled = true;
            }
        }
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    keep_for_schema(path);
    return remove(path);
}

static bool run_in_scratch(struct criterion_test_set *tests) {
    const char *temporary = getenv("TMPDIR");
    char scratch[PATH_MAX];
    snprintf(scratch, sizeof scratch, "%s/firstnan-e2e-XXXXXX", temporary ? temporary : "/tmp");
    if (!mkdtemp(scratch) || setenv("E2E_SCRATCH", scratch, true) != 0) {
        err(EXIT_FAILURE, "cannot create %s", scratch);
    }
    if (!criterion_run_all_tests(tests)) {
        warnx("the files of each run are kept in %s", scratch);
        return false;
    }
    if (nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0) {
        warn("cannot remove %s", scratch);
    }
    return true;
}

int main(int argc, char **argv) {
    struct criterion_test_set *tests = criterion_initialize();
    int status = EXIT_SUCCESS;
    if (criterion_handle_args(argc, argv, true)) {
        forget_firstnan_variables();
        if (target_current() != TARGET_SIMULATOR && !target_has_gpu()) {
            disable_all(tests);
            status = EXIT_SKIPPED;
        }
        if (!run_in_scratch(tests)) {
            status = EXIT_FAILURE;
        }
    }
    criterion_finalize(tests);
    return status;
}
