#include "tool/run/escapes.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool/cli/messages.h"

// The wait is for helpers such as Python's resource tracker, which end only after their parent has.
enum {
    POLL_MICROSECONDS = 20000,
    POLLS = 50
};

static bool is_ignored(const Strings *ignored, const char *name) {
    for (size_t i = 0; i < ignored->count; i++) {
        if (strcmp(ignored->items[i], name) == 0 || fnmatch(ignored->items[i], name, 0) == 0) {
            return true;
        }
    }
    return false;
}

// It frees `what`.
static void add_escape(Report *report, const Strings *ignored, const char *name, char *what) {
    if (!report_add_escape(report, &(Escape){(char *)name, what, is_ignored(ignored, name)})) {
        exit_out_of_memory();
    }
    free(what);
}

void escapes_add_program(Report *report, const Strings *ignored, const char *path,
                         const char *obstacle) {
    add_escape(report, ignored, basename(path),
               allocated(text_format("%s was not checked, since it %s", path, obstacle)));
}

static bool are_all_ignored(const Strings *ignored, const Descendants *running) {
    for (size_t i = 0; i < running->count; i++) {
        if (!is_ignored(ignored, running->items[i].name)) {
            return false;
        }
    }
    return true;
}

Descendants escapes_await(const Strings *ignored, const Descendants *inherited) {
    Descendants running = descendants_running(inherited);
    for (int poll = 0; poll < POLLS && !are_all_ignored(ignored, &running); poll++) {
        usleep(POLL_MICROSECONDS);
        free(running.items);
        running = descendants_running(inherited);
    }
    return running;
}

void escapes_add_running(Report *report, const Strings *ignored, const Descendants *running) {
    for (size_t i = 0; i < running->count; i++) {
        const Descendant *process = &running->items[i];
        add_escape(
            report, ignored, process->name,
            allocated(text_format("process %d (%s) was still running after the command ended",
                                  process->pid, process->name)));
    }
}
