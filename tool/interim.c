// Nothing here ends the command when memory runs out, since that would end the program too.
#include "tool/interim.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "reports/json/read.h"
#include "reports/json/write.h"
#include "reports/merge.h"

static bool parse(const char *json, Report *report) {
    ReadError error;
    return report_from_json(json, report, &error);
}

bool notice_merge_into(Report *report, const Notice *notice) {
    Report excerpt;
    return parse(notice->json, &excerpt) && report_merge(report, &excerpt);
}

static bool is_whole(const Notice *notice) {
    Report excerpt;
    bool parsed = parse(notice->json, &excerpt);
    if (parsed) {
        report_free(&excerpt);
    }
    return parsed;
}

static Notice *place_for(Notices *notices, const char *name) {
    for (size_t i = 0; i < notices->count; i++) {
        if (strcmp(notices->items[i].name, name) == 0) {
            return &notices->items[i];
        }
    }
    return LIST_APPEND(notices);
}

static bool keep(Notices *notices, Notice notice) {
    Notice *place = is_whole(&notice) ? place_for(notices, notice.name) : NULL;
    if (!place) {
        free(notice.name);
        return false;
    }
    free(place->name);
    *place = notice;
    return true;
}

static void publish(const Interim *interim) {
    Report report;
    if (!interim->output || !interim->outline || !parse(interim->outline, &report)) {
        return;
    }
    bool merged = true;
    for (size_t i = 0; merged && i < interim->notices.count; i++) {
        merged = notice_merge_into(&report, &interim->notices.items[i]);
    }
    char *json = merged ? report_to_json(&report) : NULL;
    output_file_write(interim->output, json); // a failure is told when the last report meets it too
    free(json);
    report_free(&report);
}

static void *serve(void *data) {
    Interim *interim = data;
    int connection;
    while ((connection = TEMP_FAILURE_RETRY(accept(interim->listener, NULL, NULL))) >= 0) {
        Notice notice;
        if (notice_receive(connection, &notice) && keep(&interim->notices, notice)) {
            publish(interim);
        }
        close(connection);
    }
    return NULL;
}

void interim_open(Interim *interim, const char *parts_folder) {
    *interim = (Interim){.listener = notice_listen(parts_folder)};
}

bool interim_serve(Interim *interim, const Report *outline, OutputFile *output) {
    interim->output = output;
    interim->outline = report_to_json(outline);
    bool written = !output || output_file_write(output, interim->outline);
    int error = errno;
    interim->is_serving =
        interim->listener >= 0 && pthread_create(&interim->thread, NULL, serve, interim) == 0;
    if (!interim->is_serving) {
        interim_stop(interim);
    }
    errno = error;
    return written;
}

// Those who have connected are still served, and then `accept` fails.
void interim_stop(Interim *interim) {
    if (interim->listener < 0) {
        return;
    }
    shutdown(interim->listener, SHUT_RD);
    if (interim->is_serving) {
        pthread_join(interim->thread, NULL);
    }
    close(interim->listener);
    interim->listener = -1;
}

void interim_free(Interim *interim) {
    interim_stop(interim);
    for (size_t i = 0; i < interim->notices.count; i++) {
        free(interim->notices.items[i].name);
    }
    free(interim->notices.items);
    free(interim->outline);
}
