// Keeps the findings so far at the report's path while the command runs, since a scheduler's
// SIGKILL ends firstnan together with the program.
#ifndef FIRSTNAN_TOOL_RUN_INTERIM_H
#define FIRSTNAN_TOOL_RUN_INTERIM_H

#include <pthread.h>

#include "reports/delivery/notice.h"
#include "reports/delivery/output_file.h"
#include "reports/model/report.h"

typedef LIST(Notice) Notices;

typedef struct {
    int listeners[NOTICE_LISTENERS];
    bool is_serving;
    pthread_t thread;
    OutputFile *output;
    char *outline;   // the JSON of the report without any process's part
    Notices notices; // each process's latest, and each escape once
} Interim;

// From here on a process with news waits for them to be served.
void interim_open(Interim *interim, const char *parts_folder);

// Writes `outline` to `output` now, and again with each notice. False with errno set if that first
// write fails. With a NULL `output`, notices are only kept.
bool interim_serve(Interim *interim, const Report *outline, OutputFile *output);

// The notices stay until `interim_free`.
void interim_stop(Interim *interim);
void interim_free(Interim *interim);

// False if it cannot be read, or memory runs out.
bool notice_merge_into(Report *report, const Notice *notice);

#endif
