// Each message is one write, so that it stays whole beside the output of other processes.
#include "tool/cli/messages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"
#include "reports/render/layout.h"
#include "tool/cli/status.h"

void print_message(const char *format, ...) {
    int saved_errno = errno;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    terminal_vline(&text, format, arguments);
    va_end(arguments);
    char *line = allocated(text_finish(&text));
    fputs(line, stderr);
    free(line);
    errno = saved_errno;
}

bool print_to_stdout(const char *text) {
    if (fputs(text, stdout) == EOF || fflush(stdout) == EOF) {
        print_message("cannot write to standard output: %m");
        return false;
    }
    return true;
}

void print_summary(const Report *report, const char *path, const char *html_path) {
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

bool print_outline(Outline *outline) {
    static bool has_begun, has_failed;
    Layout layout = {.columns = terminal_columns(STDOUT_FILENO),
                     .colour = terminal_wants_colour(STDOUT_FILENO),
                     .spaces_headings = true};
    bool starts_with_heading = outline->lines.count > 0 && !outline->lines.items[0].role.label;
    Text text = {0};
    text_add(&text, has_begun && starts_with_heading ? "\n" : "");
    layout_outline(&text, &layout, outline);
    char *lines = allocated(text_finish(&text));
    has_begun = true;
    has_failed = has_failed || !print_to_stdout(lines);
    free(lines);
    return !has_failed;
}

void exit_out_of_memory(void) {
    fputs("firstnan: out of memory\n", stderr);
    exit(STATUS_OWN_FAILURE);
}
