// The command line of a subcommand that runs no program: flags and operands, in any order.
#ifndef FIRSTNAN_TOOL_CLI_ARGUMENTS_H
#define FIRSTNAN_TOOL_CLI_ARGUMENTS_H

#include <getopt.h>
#include <stdbool.h>

enum {
    ARGUMENT_OPERAND = 1, // what `take` gets in place of a flag
    ARGUMENT_VERSION = 255,
    ARGUMENTS_GO_ON = -1
};

// Ends each table of flags. A flag whose value is a letter can be given by that letter too.
#define COMMON_FLAGS                                                                               \
    {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, ARGUMENT_VERSION}, {          \
        0                                                                                          \
    }

typedef struct {
    const char *help;
    const struct option *flags;
    // False for what it refuses, once it has said why.
    bool (*take)(void *options, int flag, const char *value);
} Syntax;

// `argv[0]` is the subcommand. Gives ARGUMENTS_GO_ON, or the status to exit with.
int arguments_parse(const Syntax *syntax, int argc, char **argv, void *options);

// Says that the subcommand needs `what`, and gives the status to exit with.
int arguments_lack(const char *subcommand, const char *what);

// Says why if it fails.
bool print_to_stdout(const char *text);

// For a file to read, of which a second would silently replace the first. False after a message.
bool arguments_take_once(const char **taken, const char *flag, const char *path);

#endif
