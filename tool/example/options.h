// The trainer's command line.
#ifndef EXAMPLE_OPTIONS_H
#define EXAMPLE_OPTIONS_H

#include <stdbool.h>

typedef struct {
    int steps;
    int batch;
    int hidden;
    int layers;
    int seed;
    bool bug;
    bool graph;
} Options;

// Ends the program after --help or a mistake.
Options options_parse(int argc, char **argv);

#endif
