#include "tool/cli/first_screen.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"
#include "reports/render/render.h"
#include "tool/cli/messages.h"

void print_first_screen(const Report *report, const char *path, const char *html_path) {
    char *folder = getcwd(NULL, 0);
    RenderOptions options = {.report_path = path,
                             .html_path = html_path,
                             .folder = folder,
                             .colour = terminal_wants_colour(STDERR_FILENO),
                             .columns = terminal_columns(STDERR_FILENO)};
    char *summary = allocated(render_summary(report, &options));
    fputs(summary, stderr);
    free(summary);
    free(folder);
}
