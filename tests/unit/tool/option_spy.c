// Preloaded into the command, it prints the table of options that a subcommand really parses with.
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(readability-*): the signature is libc's
int getopt_long(int argc, char *const *argv, const char *letters, const struct option *options,
                int *index) {
    (void)argc, (void)argv, (void)letters, (void)index;
    for (; options->name; options++) {
        printf("--%s%s\n", options->name, options->has_arg ? "=" : "");
    }
    exit(EXIT_SUCCESS);
}
// NOLINTEND(readability-*)
