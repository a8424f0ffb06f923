#include "tool/cli/arguments.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "tool/cli/messages.h"
#include "tool/cli/status.h"

int arguments_lack(const char *subcommand, const char *what) {
    print_message("%s needs %s; see 'firstnan %s --help'. To check a program named %s, use "
                  "'firstnan -- %s'",
                  subcommand, what, subcommand, subcommand, subcommand);
    return STATUS_OWN_FAILURE;
}

bool arguments_take_once(const char **taken, const char *flag, const char *path) {
    if (*taken) {
        print_message("%s takes one file, but was given '%s' and '%s'", flag, *taken, path);
        return false;
    }
    *taken = path;
    return true;
}

// The leading dash makes getopt return operands in order, and the colon stops its own messages.
static char *short_flags(const struct option *flags) {
    Text text = {0};
    text_add(&text, "-:");
    for (; flags->name; flags++) {
        if (flags->val < ARGUMENT_VERSION && isalpha(flags->val)) {
            text_printf(&text, "%c%s", flags->val, flags->has_arg ? ":" : "");
        }
    }
    return allocated(text_finish(&text));
}

// `word` is the argument that the flag came from.
static int take_flag(const Syntax *syntax, void *options, int flag, const char *subcommand,
                     const char *word) {
    switch (flag) {
    case 'h':
        return print_to_stdout(syntax->help) ? EXIT_SUCCESS : STATUS_OWN_FAILURE;
    case ARGUMENT_VERSION:
        return print_to_stdout("firstnan " FIRSTNAN_VERSION "\n") ? EXIT_SUCCESS
                                                                  : STATUS_OWN_FAILURE;
    case ':':
        print_message("%s needs a value; see 'firstnan %s --help'", word, subcommand);
        return STATUS_OWN_FAILURE;
    case '?':
        print_message("unknown option '%s'; see 'firstnan %s --help'", word, subcommand);
        return STATUS_OWN_FAILURE;
    default:
        return syntax->take(options, flag, optarg) ? ARGUMENTS_GO_ON : STATUS_OWN_FAILURE;
    }
}

int arguments_parse(const Syntax *syntax, int argc, char **argv, void *options) {
    char *letters = short_flags(syntax->flags);
    int status = ARGUMENTS_GO_ON;
    while (status == ARGUMENTS_GO_ON && optind < argc) {
        const char *word = argv[optind];
        int flag = getopt_long(argc, argv, letters, syntax->flags, NULL);
        if (flag == -1) {
            break;
        }
        status = take_flag(syntax, options, flag, argv[0], word);
    }
    free(letters);
    for (; status == ARGUMENTS_GO_ON && optind < argc; optind++) { // those after "--"
        status =
            syntax->take(options, ARGUMENT_OPERAND, argv[optind]) ? status : STATUS_OWN_FAILURE;
    }
    return status;
}
