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

// False with errno set, after telling the user why not.
bool run_outputs_open(RunOutputs *outputs, const RunOptions *options);

// Empties an earlier run's JSON and HTML, for a run that a full disk keeps from starting.
void run_outputs_withdraw(RunOutputs *outputs);

void run_outputs_close(RunOutputs *outputs);

#endif
