#include "tool/doctor/doctor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reports/render/layout.h"
#include "reports/terminal.h"
#include "tool/doctor/machine.h"
#include "tool/doctor/program.h"
#include "tool/messages.h"
#include "tool/status.h"

static const char help[] =
    "Usage: firstnan doctor [PROGRAM]\n"
    "\n"
    "Shows the driver, devices and libraries, plants a NaN through each method, and\n"
    "says whether firstnan catches it on this machine. Given PROGRAM, it says instead\n"
    "what would stop the preload there, without running it.\n"
    "\n"
    "Options:\n"
    "  -h, --help  show this help\n"
    "  --version   show the version\n"
    "\n"
    "Exit status: 0 all is well; 66 a method failed, or PROGRAM cannot be checked;\n"
    "67 there is no driver or GPU; 125 firstnan failed; 126, 127 as for a run.\n"
    "\n"
    "Examples:\n"
    "  firstnan doctor\n"
    "  firstnan doctor ./train\n";

static bool print_outline(Outline *outline) {
    Layout layout = {.columns = terminal_columns(STDOUT_FILENO),
                     .colour = terminal_wants_colour(STDOUT_FILENO),
                     .spaces_headings = true};
    Text text = {0};
    layout_outline(&text, &layout, outline);
    char *lines = allocated(text_finish(&text));
    bool is_printed = fputs(lines, stdout) != EOF && fflush(stdout) != EOF;
    if (!is_printed) {
        print_message("cannot write to standard output: %m");
    }
    free(lines);
    return is_printed;
}

int doctor_main(int argc, char **argv) {
    if (argc == 2 && strcmp(argv[1], "--help") == 0) {
        return fputs(help, stdout) == EOF;
    }
    if (argc > 2) {
        print_message("doctor takes one program at most; see 'firstnan doctor --help'");
        return STATUS_OWN_FAILURE;
    }
    Outline outline = {0};
    int status = argc == 2 ? examine_program(&outline, argv[1]) : examine_machine(&outline);
    return print_outline(&outline) ? status : STATUS_OWN_FAILURE;
}
