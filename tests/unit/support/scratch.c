// The test works in ROOT/work, and a script's output is kept in ROOT, out of its sight.
#include "tests/unit/support/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/schema/keep.h"

static char root[] = "/tmp/firstnan-test-XXXXXX";

void scratch_enter(void) {
    cr_assert(mkdtemp(root) && chdir(root) == 0 && mkdir("work", 0700) == 0 && chdir("work") == 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void scratch_leave(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void reset_signals(void) {
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

const char *contents_of(const char *path) {
    FILE *file = fopen(path, "re");
    cr_assert_not_null(file, "cannot open %s", path);
    Text text = {0};
    char block[4096];
    for (size_t length; (length = fread(block, 1, sizeof block, file)) > 0;) {
        text_add_bytes(&text, block, length);
    }
    fclose(file);
    return text_finish(&text);
}

Outcome shell(const char *format, ...) {
    Text script = {0};
    text_printf(&script, "exec </dev/null >%s/out 2>%s/err\n", root, root);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&script, format, arguments);
    va_end(arguments);

    pid_t child = fork();
    if (child == 0) {
        reset_signals();
        execl("/bin/sh", "sh", "-c", text_finish(&script), NULL);
        _exit(EXIT_FAILURE);
    }
    free(text_finish(&script));
    int status = 0;
    cr_assert_eq(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), child);
    keep_for_schema("firstnan.json");
    return (Outcome){
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .dumped_core = WIFSIGNALED(status) && WCOREDUMP(status),
        .out = contents_of(text_format("%s/out", root)),
        .err = contents_of(text_format("%s/err", root)),
    };
}

void assert_equal(const char *actual, const char *expected) {
    cr_assert(actual && strcmp(actual, expected) == 0, "expected\n%s\nbut got\n%s", expected,
              actual ? actual : "NULL");
}

void assert_contains(const char *whole, const char *part) {
    cr_assert(whole && strstr(whole, part), "expected\n%s\nwithin\n%s", part,
              whole ? whole : "NULL");
}
