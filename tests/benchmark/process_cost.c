// Usage: process_cost RUNS COMMAND [ARG...]
// Prints the command's median wall time in microseconds, and its peak resident memory in KiB.
// The command's own standard output is dropped.
#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/benchmark/timing.h"

static int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double seconds_to_run(char **command, const posix_spawn_file_actions_t *files) {
    double start = clock_seconds(CLOCK_MONOTONIC);
    pid_t child;
    int status;
    CHECK(posix_spawnp(&child, command[0], files, NULL, command, environ));
    CHECK(waitpid(child, &status, 0) != child || status != 0);
    return clock_seconds(CLOCK_MONOTONIC) - start;
}

int main(int argc, char **argv) {
    long runs = positive_argument(argc, argv, 1);
    double *seconds = calloc(runs, sizeof *seconds);
    CHECK(!seconds || argc < 3);
    posix_spawn_file_actions_t files;
    CHECK(posix_spawn_file_actions_init(&files));
    CHECK(posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0));
    for (long i = 0; i < runs; i++) {
        seconds[i] = seconds_to_run(argv + 2, &files);
    }
    struct rusage usage;
    CHECK(getrusage(RUSAGE_CHILDREN, &usage));
    qsort(seconds, runs, sizeof *seconds, compare_seconds);
    printf("%.0f %ld\n", seconds[runs / 2] * 1e6, usage.ru_maxrss);
    free(seconds);
    return EXIT_SUCCESS;
}
