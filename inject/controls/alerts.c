#include "inject/controls/alerts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/terminal.h"
#include "inject/recorder/recorder.h"
#include "inject/recorder/report_file.h"
#include "inject/recorder/trace.h"
#include "inject/system/lock.h"

enum {
    LINES_PER_RUN = 3 // and one at most from each process
};

static Lock lock = {.rank = LOCK_ALERTS};
static atomic_bool is_over;
static bool stops;
static const char *parts;
static char *line;

static bool set_severity(Report *report, void *settings) {
    report->fails_on_notes = ((const Settings *)settings)->fails_on_notes;
    return true;
}

void alerts_open(const Settings *settings) {
    stops = settings->stops;
    parts = settings->parts;
    recorder_edit(set_severity, (void *)settings);
}

static void format_line(const Report *report, const Finding *error) {
    const Operator *op = &report->operators.items[error->operator_index];
    char step[32] = "";
    char rank[32] = "";
    if (error->step > 0) {
        snprintf(step, sizeof step, ", step %" PRIu64, error->step);
    }
    if (op->rank.is_known) {
        snprintf(rank, sizeof rank, ", rank %u", op->rank.number);
    }
    Text text = {0};
    terminal_line(&text, "%s: %s in %.120s, call %" PRIu64 "%s%s",
                  stops ? "stopping the program" : "error so far", bad_value_name(error->value),
                  op->name, error->call, step, rank);
    line = text_finish(&text);
}

// A run prints only a few such lines. A process claims one by creating a file in the run's folder.
static bool may_print(void) {
    bool is_taken = parts != NULL;
    for (int i = 0; is_taken && i < LINES_PER_RUN; i++) {
        char *path = text_format("%s/alert-%d", parts, i);
        int file = path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
        is_taken = file < 0 && errno == EEXIST;
        if (file >= 0) {
            close(file);
        }
        free(path);
    }
    return !is_taken;
}

static bool mark_stopped(Report *report, void *unused) {
    (void)unused;
    report->process.was_stopped = true;
    return true;
}

// Other threads are still running, so no exit handler may run. The program's standard output is
// flushed, unless another thread holds its lock.
static void stop(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    recorder_edit(mark_stopped, NULL);
    recorder_finish(STOPPED_STATUS);
    report_file_close();
    trace_flush();
    if (ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout);
    }
    syscall(SYS_exit_group, STOPPED_STATUS); // _exit has a hook, which would wait for this thread
}

// A thread that comes while another is stopping the program goes no further.
void alerts_review(void) {
    if (is_over) {
        return;
    }
    lock_take(&lock);
    if (!is_over && recorder_certain_error(format_line)) {
        report_file_save_discoveries();
        report_file_tell_findings();
        if (line && may_print()) {
            file_replace("/dev/stderr", line);
        }
        if (stops) {
            stop();
        }
        is_over = true;
    }
    lock_release(&lock);
}
