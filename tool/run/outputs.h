// Chooses, checks and claims the files of `firstnan run`, before the command starts.
#ifndef FIRSTNAN_TOOL_RUN_OUTPUTS_H
#define FIRSTNAN_TOOL_RUN_OUTPUTS_H

#include "tool/cli/outputs.h"
#include "tool/run/options.h"

// A path is NULL if that output was not asked for.
typedef struct {
    OutputFile json, html;
    char *named_json; // where the JSON was to go, had no other run been using that
    char *trace;
} RunOutputs;

// Returns false with errno set, after telling the user why.
bool run_outputs_open(RunOutputs *outputs, const RunOptions *options);

// Empties the file of --trace, if there is one, and puts its path in the environment for the
// command's processes to append to. Returns false after telling the user why it cannot be used.
bool run_outputs_start_trace(const RunOutputs *outputs);

// Empties an earlier run's JSON and HTML, for a run that a full disk keeps from starting.
void run_outputs_empty(RunOutputs *outputs);

void run_outputs_close(RunOutputs *outputs);

#endif
