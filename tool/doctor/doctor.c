#include "tool/doctor/doctor.h"

#include "tool/cli/arguments.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"
#include "tool/doctor/machine.h"
#include "tool/doctor/print.h"
#include "tool/doctor/program.h"

static const char help[] =
    "Usage: firstnan doctor [PROGRAM]\n"
    "\n"
    "Shows the driver, devices and libraries, plants a NaN on each path that programs\n"
    "take to the GPU, and says whether firstnan catches it on this machine. Given\n"
    "PROGRAM, it says instead what would stop the preload there, without running it.\n"
    "\n"
    "Options:\n"
    "  -h, --help  show this help\n"
    "  --version   show the version\n"
    "\n"
    "Exit status: 0 all is well; 66 a path failed, or PROGRAM cannot be checked;\n"
    "67 there is no driver or usable GPU; 125 firstnan failed; 126, 127 as for a run.\n"
    "\n"
    "Examples:\n"
    "  firstnan doctor\n"
    "  firstnan doctor ./train\n";

static bool take_program(void *data, int flag, const char *value) {
    (void)flag;
    const char **program = data;
    if (*program) {
        print_message("doctor takes one program at most; see 'firstnan doctor --help'. To check a "
                      "program named doctor, use 'firstnan -- doctor'");
        return false;
    }
    *program = value;
    return true;
}

int doctor_main(int argc, char **argv) {
    static const struct option flags[] = {COMMON_FLAGS};
    const char *program = NULL;
    int status = arguments_parse(&(Syntax){help, flags, take_program}, argc, argv, &program);
    if (status != ARGUMENTS_GO_ON) {
        return status;
    }
    Outline outline = {0};
    status = program ? examine_program(&outline, program) : examine_machine(&outline);
    return print_outline(&outline) ? status : STATUS_OWN_FAILURE;
}
