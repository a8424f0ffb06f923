#include "tool/doctor/machine.h"

#include <stdlib.h>
#include <string.h>

#include "tool/cli/status.h"
#include "tool/doctor/checkup.h"
#include "tool/doctor/print.h"
#include "tool/doctor/trials.h"
#include "tool/run/preload.h"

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

int examine_machine(Outline *outline) {
    char *library = preload_find_library();
    Runner runner = {0};
    int status = library && runner_open(&runner, library) ? examine(&runner, outline, library)
                                                          : STATUS_OWN_FAILURE;
    runner_close(&runner);
    free(library);
    return status;
}
