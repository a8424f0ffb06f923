#include "settings/dump_request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "reports/delivery/output_path.h"

// A kernel's name may have colons of its own.
bool dump_request_parse(DumpRequest *request, const char *text) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon[1 + strspn(colon + 1, "0123456789")] != '\0') {
        return false;
    }
    errno = 0;
    uint64_t call = strtoull(colon + 1, NULL, 10);
    if (call == 0 || errno != 0) {
        return false;
    }
    *request = (DumpRequest){text, colon - text, call};
    return true;
}

// Nothing can lie beside a pipe, so the working folder serves.
char *dump_folder_beside(const char *report_path) {
    if (file_is_stream(report_path)) {
        const char *error;
        return output_path_expand("firstnan.dump", &error);
    }
    const char *dot = strrchr(report_path, '.');
    size_t stem =
        dot && strcmp(dot, ".json") == 0 ? (size_t)(dot - report_path) : strlen(report_path);
    return text_format("%.*s.dump", (int)stem, report_path);
}
