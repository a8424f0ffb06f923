// The command line of `firstnan run`.
#ifndef FIRSTNAN_TOOL_RUN_OPTIONS_H
#define FIRSTNAN_TOOL_RUN_OPTIONS_H

#include "base/string_list.h"
#include "settings/settings.h"

typedef struct {
    Settings settings;
    int error_exitcode;
    const char *html; // a pattern like that of `settings.output`, or NULL
    char **command;   // ends with NULL
    Strings ignored_processes;
} RunOptions;

typedef enum {
    OPTIONS_RUN,
    OPTIONS_ANSWERED, // --help or --version
    OPTIONS_WRONG     // and the user has been told why
} OptionsResult;

// Flags that the library acts on are also put into the environment, for the program to inherit.
OptionsResult run_options_parse(int argc, char **argv, RunOptions *options);

#endif
