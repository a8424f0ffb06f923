// The private folder where each process of the command that uses CUDA keeps its own report.
#ifndef FIRSTNAN_TOOL_RUN_PARTS_H
#define FIRSTNAN_TOOL_RUN_PARTS_H

#include "tool/run/interim.h"

// Makes the folder and names it in the environment. Its path, to be freed, or NULL after telling
// the user why not.
char *parts_create(void);

// Merges every part into `report`. A part that is missing or unreadable is a problem, and its
// process's notice takes its place. Having no part is a problem too.
void parts_collect(const char *folder, const Notices *notices, Report *report);

void parts_remove(const char *folder);

#endif
