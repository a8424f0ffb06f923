#include "inject/session.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "inject/annotations/step_marks.h"
#include "inject/check/pending.h"
#include "inject/check/settle.h"
#include "inject/controls/alerts.h"
#include "inject/controls/selection.h"
#include "inject/dump/selection.h"
#include "inject/journal/report_file.h"
#include "inject/journal/trace.h"
#include "inject/probes/twins.h"
#include "inject/system/clock.h"
#include "inject/system/driver.h"

enum {
    READER_PERIOD_MICROSECONDS = 20000
};

static pthread_once_t once = PTHREAD_ONCE_INIT;
static atomic_bool running, forked;
static _Atomic(const char *) blind_spot;
static int exit_code = -1;
static Settings settings;

// It makes no CUDA call, since one from this thread could break the program's stream capture.
static void *read_records(void *unused) {
    (void)unused;
    pthread_setname_np(pthread_self(), "firstnan");
    for (;;) {
        clock_sleep_microseconds(READER_PERIOD_MICROSECONDS);
        pending_collect();
        report_file_save_when_due();
        trace_flush();
        alerts_review();
    }
    return NULL;
}

// The thread inherits a full mask, so it takes none of the program's signals. Should it fail to
// start, records are still read at each of the program's waits.
static void start_reader(void) {
    sigset_t all, saved;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    if (pthread_create(&thread, NULL, read_records, NULL) == 0) {
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static void settle_at_exit(int status, void *unused) {
    (void)unused;
    if (!forked) {
        exit_code = status & 0xff;
        settle_everywhere();
    }
}

// The program's own exit handlers may have queued more work since.
__attribute__((destructor)) static void finish(void) {
    if (!running || forked) {
        return;
    }
    settle_everywhere();
    for (Context *context = contexts_first(); context; context = context->next) {
        settle_give_up(context, "the process ended before its checks had finished");
    }
    dump_selection_close();
    if (blind_spot) {
        char problem[160];
        snprintf(problem, sizeof problem, "the program can call a form of %s that has no hook",
                 blind_spot);
        journal_add_problem(problem);
    }
    journal_finish(exit_code);
    report_file_save_last();
    trace_flush();
}

static void stand_down(void) {
    forked = true;
}

static void apply_settings(void) {
    char error[256];
    bool valid = settings_from_environment(&settings, error, sizeof error);
    journal_open(settings.min_coverage);
    if (!valid) {
        dprintf(STDERR_FILENO, "firstnan: %s\n", error);
        journal_add_problem(error);
    }
    if (!selection_open(&settings)) {
        journal_add_problem("firstnan ran out of host memory for its settings");
    }
    alerts_open(&settings);
    trace_open(settings.trace);
    step_marks_attach();
    report_file_open(&settings);
    dump_selection_open(&settings);
    settings.method = valid ? settings.method : CHOICE_SCAN; // it may be a misspelt "scan"
}

static void start(void) {
    call_stack_init();
    pthread_atfork(NULL, NULL, stand_down);
    apply_settings();
    start_reader();
    running = true;
}

// A library may be called before it has loaded the driver, as cuRAND is to make a generator.
static void find_driver(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool found;
    if (found) {
        return;
    }
    pthread_mutex_lock(&lock);
    if (!found && driver_load()) {
        if (settings.method == CHOICE_AUTO && driver.complete) {
            twins_enable(settings.cache);
        }
        found = true;
    }
    pthread_mutex_unlock(&lock);
}

bool session_start(void) {
    if (forked) {
        return false;
    }
    pthread_once(&once, start);
    find_driver();
    return true;
}

bool session_is_running(void) {
    return running && !forked;
}

static void register_exit_handler(void) {
    on_exit(settle_at_exit, NULL);
}

void session_watch_exit(void) {
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, register_exit_handler);
}

void session_note_blind_spot(const char *function) {
    blind_spot = function;
}
