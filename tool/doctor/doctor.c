// `firstnan doctor` says whether firstnan works on this machine, or on a given program.
//
// For the machine, it runs a small CUDA program, firstnan-checkup (checkup/), since the command
// itself makes no CUDA call. That program first describes the driver and the libraries. Then
// trials.c has it plant a NaN on each path to the GPU, under `firstnan run`, and checks each
// report. runner.c starts those processes. For a given program, program.c reads its file and runs
// nothing. Both build an outline, as the renderings do, and print it.
#include "tool/doctor/doctor.h"

#include <stdlib.h>
#include <string.h>

#include "tool/cli/arguments.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"
#include "tool/doctor/checkup.h"
#include "tool/doctor/program.h"
#include "tool/doctor/trials.h"
#include "tool/run/preload.h"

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

static int describe(Runner *runner, Outline *outline, const char *library) {
    static const char *const labels[] = {"toolkit", "driver",   "warning",  "device",
                                         "cuBLAS",  "cuBLASLt", "cuRAND",   "cuDNN",
                                         "NCCL",    "CUPTI",    "libunwind"};
    outline_add(outline, heading(PRIORITY_HIGH, STYLE_PLAIN), "firstnan " FIRSTNAN_VERSION);
    outline_add(outline, fact("preload", PRIORITY_HIGH), "%s", library);
    print_outline(outline);
    int status = runner_run_alone(runner, "describe");
    for (size_t i = 0; i < sizeof labels / sizeof *labels; i++) {
        size_t length = strlen(labels[i]);
        for (size_t j = 0; j < runner->output.count; j++) {
            const char *line = runner->output.items[j];
            if (strncmp(line, labels[i], length) == 0 && line[length] == '\t') {
                outline_add(outline, fact(labels[i], PRIORITY_HIGH), "%s", line + length + 1);
            }
        }
    }
    return status;
}

static int examine(Runner *runner, Outline *outline, const char *library) {
    if (describe(runner, outline, library) == CHECKUP_DONE) {
        return run_trials(runner, outline);
    }
    outline_add(outline, heading(PRIORITY_HIGH, STYLE_WARNING),
                "nothing can be checked on this machine");
    outline_add(outline, fact("because", PRIORITY_HIGH), "%s", runner_last_line(runner));
    outline_add(outline, fact("still", PRIORITY_HIGH),
                "report, gate and merge work, since they need no GPU");
    return STATUS_INCOMPLETE;
}

// Outlines the driver, devices and libraries, and the result of each trial. Returns the exit
// status.
static int examine_machine(Outline *outline) {
    char *library = preload_find_library();
    Runner runner = {0};
    int status = library && runner_open(&runner, library) ? examine(&runner, outline, library)
                                                          : STATUS_OWN_FAILURE;
    runner_close(&runner);
    free(library);
    return status;
}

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
