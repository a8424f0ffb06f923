// The firstnan command: chooses a subcommand, `run` unless another is named.
#include <string.h>

#include "tool/doctor/doctor.h"
#include "tool/merge.h"
#include "tool/messages.h"
#include "tool/run.h"
#include "tool/status.h"

static int refuse_reserved_word(int argc, char **argv) {
    (void)argc;
    print_message("this version has no '%s' subcommand; to check a program of that name, "
                  "use 'firstnan -- %s'",
                  argv[0], argv[0]);
    return STATUS_OWN_FAILURE;
}

// Each is called with its own name as argv[0].
static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} subcommands[] = {
    {"run", run_main},     {"report", refuse_reserved_word}, {"gate", refuse_reserved_word},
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
