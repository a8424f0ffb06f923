// tool/cli/ holds what the subcommands share. inputs.h loads the files that the user names,
// outputs.h writes them, messages.h prints, and status.h has the exit statuses. A function here
// that fails has already told the user why, so its caller only chooses the exit status.
//
// This file parses the command line of a subcommand that runs no program: flags and operands, in
// any order. `run` has its own parser, in tool/run/options.c.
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
    // Receives each flag and operand. It returns false after telling the user why it refuses one.
    bool (*take)(void *options, int flag, const char *value);
} Syntax;

// `argv[0]` is the subcommand. Returns ARGUMENTS_GO_ON, or the status to exit with.
int arguments_parse(const Syntax *syntax, int argc, char **argv, void *options);

// Says that the subcommand needs `what`, and returns the status to exit with.
int arguments_lack(const char *subcommand, const char *what);

// Stores the path of a flag that takes one file. If it already has one, this tells the user and
// returns false.
bool arguments_take_once(const char **taken, const char *flag, const char *path);

#endif
