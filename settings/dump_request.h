// What --dump asks for, and where its files go.
#ifndef FIRSTNAN_SETTINGS_DUMP_REQUEST_H
#define FIRSTNAN_SETTINGS_DUMP_REQUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *text;   // "OP:CALL", borrowed; NULL when nothing is asked for
    size_t name_length; // of OP
    uint64_t call;
} DumpRequest;

// False, with nothing changed, unless it is a name or a glob, a colon and a number from 1.
bool dump_request_parse(DumpRequest *request, const char *text);

// The folder beside that report, as an absolute path to be freed, or NULL.
char *dump_folder_beside(const char *report_path);

#endif
