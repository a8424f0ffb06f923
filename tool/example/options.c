// Parses the trainer's command line.
#include "tool/example/options.h"

#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_USAGE = 2,
    MAX_SIZE = 1 << 15, // keeps the size of every matrix within an int
    MAX_LAYERS = 64
};

static const Options defaults = {.steps = 40, .batch = 64, .hidden = 64, .layers = 2, .seed = 1};

static void print_help(void) {
    printf("Usage: train [options]\n"
           "Trains a small mixed-precision classifier on generated data.\n\n"
           "  --steps N   optimiser steps (%d)\n"
           "  --batch N   examples in each step (%d)\n"
           "  --hidden N  width of the hidden layers (%d)\n"
           "  --layers N  number of hidden layers (%d)\n"
           "  --seed N    chooses the data and the initial weights (%d)\n"
           "  --bug       take the softmax without subtracting the largest logit\n"
           "  --graph     capture one step as a CUDA graph, and replay it\n"
           "  --help      print this text\n",
           defaults.steps, defaults.batch, defaults.hidden, defaults.layers, defaults.seed);
}

static int parse_number(const char *flag, const char *text, int least, int most) {
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least || value > most) {
        errx(EXIT_USAGE, "--%s takes a whole number from %d to %d, not '%s'", flag, least, most,
             text);
    }
    return (int)value;
}

Options options_parse(int argc, char **argv) {
    static const struct option flags[] = {
        {"steps", required_argument, NULL, 's'},
        {"batch", required_argument, NULL, 'b'},
        {"hidden", required_argument, NULL, 'w'},
        {"layers", required_argument, NULL, 'l'},
        {"seed", required_argument, NULL, 'r'},
        {"bug", no_argument, NULL, 'x'},
        {"graph", no_argument, NULL, 'g'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    Options options = defaults;
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        switch (flag) {
        case 's':
            options.steps = parse_number("steps", optarg, 1, INT_MAX - 1);
            break;
        case 'b':
            options.batch = parse_number("batch", optarg, 1, MAX_SIZE);
            break;
        case 'w':
            options.hidden = parse_number("hidden", optarg, 1, MAX_SIZE);
            break;
        case 'l':
            options.layers = parse_number("layers", optarg, 1, MAX_LAYERS);
            break;
        case 'r':
            options.seed = parse_number("seed", optarg, 0, INT_MAX);
            break;
        case 'x':
            options.bug = true;
            break;
        case 'g':
            options.graph = true;
            break;
        case 'h':
            print_help();
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "see --help");
        }
    }
    if (optind < argc) {
        errx(EXIT_USAGE, "unexpected argument '%s'; see --help", argv[optind]);
    }
    return options;
}
