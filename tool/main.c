// The firstnan command: chooses a subcommand, `run` unless another is named.
#include <string.h>

#include "tool/doctor/doctor.h"
#include "tool/gate.h"
#include "tool/merge.h"
#include "tool/report.h"
#include "tool/run/run.h"

// Each is called with its own name as argv[0].
static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} subcommands[] = {
    {"run", run_main},     {"report", report_main}, {"gate", gate_main},
    {"merge", merge_main}, {"doctor", doctor_main},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < sizeof subcommands / sizeof *subcommands; i++) {
        if (strcmp(argv[1], subcommands[i].name) == 0) {
            return subcommands[i].main(argc - 1, argv + 1);
        }
    }
    return run_main(argc, argv);
}
