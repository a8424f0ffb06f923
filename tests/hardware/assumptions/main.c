// Runs each test in a child, so that one that crashes, hangs or spoils its context loses no other.
#include "tests/hardware/assumptions/assumptions.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_SECONDS = 15,
    STATUS_USAGE = 2
};

typedef struct {
    const char *name;
    void (*run)(void);
} Assumption;

#define ROW(name) {#name, name},
static const Assumption assumptions[] = {ASSUMPTIONS(ROW)};
static const size_t count = sizeof assumptions / sizeof *assumptions;

static const Assumption *find(const char *name) {
    for (size_t i = 0; i < count; i++) {
        if (strcmp(assumptions[i].name, name) == 0) {
            return &assumptions[i];
        }
    }
    errx(STATUS_USAGE, "no test is named '%s'; docs/internals/assumptions.md lists them", name);
}

static const char *verdict_of(int status) {
    switch (WEXITSTATUS(status)) {
    case TEST_HOLDS:
        return "holds";
    case TEST_ASSUMES_NOTHING:
        return "firstnan does not rely on this";
    case TEST_DIFFERS:
        return "FAILED: the driver differs from what firstnan assumes";
    default:
        return "FAILED: the test could not be set up";
    }
}

static bool passes(const Assumption *assumption, unsigned seconds) {
    printf("%s\n", assumption->name);
    pid_t child = fork();
    if (child == 0) {
        alarm(seconds);
        run_test(assumption->run);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        err(EXIT_FAILURE, "cannot run %s", assumption->name);
    }
    printf("%s: ", assumption->name);
    if (WIFEXITED(status)) {
        printf("%s\n\n", verdict_of(status));
        return WEXITSTATUS(status) == TEST_HOLDS || WEXITSTATUS(status) == TEST_ASSUMES_NOTHING;
    }
    if (WTERMSIG(status) == SIGALRM) {
        printf("FAILED: it did not finish in %u s\n\n", seconds);
    } else {
        printf("FAILED: it was ended by a signal: %s\n\n", strsignal(WTERMSIG(status)));
    }
    return false;
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    long seconds = DEFAULT_SECONDS;
    for (int option; (option = getopt(argc, argv, "t:")) != -1;) {
        if (option != 't' || (seconds = strtol(optarg, NULL, 10)) <= 0) {
            errx(STATUS_USAGE, "usage: test-assumptions [-t SECONDS_FOR_EACH] [TEST...]");
        }
    }
    size_t named = (size_t)(argc - optind), total = named > 0 ? named : count, passed = 0;
    for (size_t i = 0; i < total; i++) {
        passed += passes(named > 0 ? find(argv[optind + i]) : &assumptions[i], (unsigned)seconds);
    }
    printf("%zu of %zu tests of the driver passed\n", passed, total);
    return passed == total ? EXIT_SUCCESS : EXIT_FAILURE;
}
