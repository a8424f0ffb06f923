#include "inject/audit/audit.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/audit/cupti.h"
#include "inject/audit/ledger.h"
#include "inject/recorder/recorder.h"

static atomic_bool is_requested, is_recording, is_attached;
static pid_t own_pid;
static _Thread_local bool is_in_span, is_in_replay;

static bool set_failure(Report *report, void *failure) {
    free(report->audit.failure);
    report->audit.was_requested = true;
    report->audit.failure = failure ? strdup(failure) : NULL;
    return !failure || report->audit.failure;
}

void audit_request(void) {
    is_requested = true;
    recorder_edit(set_failure, "the process ended before CUPTI's records were read");
}

static bool conclude(Report *report, void *failure) {
    return set_failure(report, failure) && ledger_conclude(report, !failure);
}

// Another thread may still be launching, so CUPTI need only have recorded the launches that came
// before the flush.
static void finish(void) {
    if (getpid() != own_pid) {
        return;
    }
    uint64_t launches = ledger_launches();
    const char *failure = cupti_flush();
    is_recording = false;
    recorder_edit(conclude, (void *)(failure ? failure : ledger_doubt(launches)));
}

// Spans must be recorded before CUPTI records any kernel. The exit handler is registered after
// CUPTI's own, so it runs before those, and after the handler that waits for the last checks.
void audit_start(void) {
    if (!is_requested || !atomic_exchange(&is_requested, false)) {
        return;
    }
    own_pid = getpid();
    is_recording = true;
    const char *failure = cupti_attach();
    if (failure) {
        is_recording = false;
        recorder_edit(set_failure, (void *)failure);
    } else {
        is_attached = true;
        atexit(finish);
    }
}

// The driver may run kernels of its own for a copy or a fill.
void audit_enter(const char *call) {
    if (!is_recording) {
        return;
    }
    bool is_driver = strncmp(call, "cu", 2) == 0 && isupper(call[2]);
    bool launches = is_driver && strstr(call, "Launch");
    is_in_span = !is_driver || launches || strstr(call, "Memcpy") || strstr(call, "Memset");
    is_in_replay = launches && strstr(call, "Graph");
    if (is_in_span) {
        ledger_open_span(gettid(), ledger_now(), launches && is_attached);
    }
}

void audit_leave(void) {
    if (is_recording && is_in_span) {
        ledger_close_span(gettid(), ledger_now());
        is_in_span = false;
    }
}

void audit_note_operator(const char *name, size_t operator_index) {
    if (!is_recording || !is_in_span) {
        return;
    }
    if (is_in_replay) {
        ledger_note_node(name, operator_index);
    } else {
        ledger_note_owner(gettid(), operator_index);
    }
}
