#include "tool/html_file.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/file.h"
#include "reports/render/render.h"
#include "tool/messages.h"

// One spelling for a file, which need not exist yet.
static char *true_path(const char *path) {
    char *whole = realpath(path, NULL);
    if (whole) {
        return whole;
    }
    const char *name = basename(path);
    char *given = allocated(strndup(path, (size_t)(name - path)));
    char *folder = realpath(given, NULL);
    whole = allocated(text_format("%s/%s", folder ? folder : given, name));
    free(folder);
    free(given);
    return whole;
}

bool html_file_spares_report(const char *path, const char *report_path) {
    char *page = true_path(path), *report = true_path(report_path);
    bool is_apart = strcmp(page, report) != 0 || file_is_stream(path);
    if (!is_apart) {
        print_message("cannot write the HTML report to %s: the JSON goes there", path);
    }
    free(page);
    free(report);
    return is_apart;
}

bool html_file_save(const Report *report, const char *path) {
    char *folder = getcwd(NULL, 0);
    char *page = allocated(render_html(report, &(RenderOptions){.folder = folder}));
    bool is_saved = file_replace(path, page);
    if (!is_saved) {
        print_message("cannot write the HTML report to %s: %m", path);
    }
    free(page);
    free(folder);
    return is_saved;
}
