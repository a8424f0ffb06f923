#include "tool/doctor/print.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"
#include "reports/render/layout.h"
#include "tool/cli/arguments.h"
#include "tool/cli/messages.h"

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
