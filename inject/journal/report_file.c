#include "inject/journal/report_file.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "inject/journal/journal.h"
#include "inject/system/clock.h"
#include "reports/file.h"
#include "reports/output_path.h"
#include "reports/text.h"

static const double SECONDS_BETWEEN_SAVES = 2;
static const double SHARE_OF_TIME_SAVING = 0.01; // so a large report is saved less often

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *path;
static bool is_stream;
static bool has_complained;
static _Atomic uint64_t saved_changes, saved_discoveries;

// Without the command there is nobody else to tell the user.
static void complain(const char *subject, const char *cause) {
    if (!has_complained) {
        has_complained = true;
        dprintf(STDERR_FILENO, "firstnan: %s: %s\n", subject, cause);
    }
}

static char *choose_path(const Settings *settings) {
    if (settings->parts) {
        // The time tells apart the programs that one process runs by exec.
        return text_format("%s/%d-%.6f.json", settings->parts, (int)getpid(),
                           clock_seconds(CLOCK_REALTIME));
    }
    const char *error = NULL;
    char *expanded = output_path_expand(settings->output, &error);
    if (!expanded) {
        complain("no report will be written, since FIRSTNAN_OUTPUT is wrong", error);
    }
    return expanded;
}

static void save(void) {
    pthread_mutex_lock(&lock);
    Revision revision;
    char *json = journal_to_json(&revision);
    if (path && (!json || !file_replace(path, json))) {
        complain(path, strerror(json ? errno : ENOMEM));
    }
    free(json);
    saved_changes = revision.changes;
    saved_discoveries = revision.discoveries;
    pthread_mutex_unlock(&lock);
}

void report_file_open(const Settings *settings) {
    path = choose_path(settings);
    is_stream = path && file_is_stream(path);
    if (!is_stream) {
        save();
    }
}

void report_file_save_discoveries(void) {
    if (!is_stream && journal_revision().discoveries != saved_discoveries) {
        save();
    }
}

void report_file_save_when_due(void) {
    static double due;
    report_file_save_discoveries();
    double start = clock_seconds(CLOCK_MONOTONIC);
    if (!is_stream && start >= due && journal_revision().changes != saved_changes) {
        save();
        double spent = clock_seconds(CLOCK_MONOTONIC) - start;
        due = start + fmax(SECONDS_BETWEEN_SAVES, spent / SHARE_OF_TIME_SAVING);
    }
}

void report_file_save_last(void) {
    save();
}
