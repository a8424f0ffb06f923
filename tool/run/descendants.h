// The processes below firstnan, which adopts those whose parent has ended.
#ifndef FIRSTNAN_TOOL_RUN_DESCENDANTS_H
#define FIRSTNAN_TOOL_RUN_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/list.h"

typedef struct {
    pid_t pid, parent;
    char name[16]; // the kernel keeps no more
} Descendant;

typedef LIST(Descendant) Descendants;

// Makes firstnan adopt orphans. Returns the children that firstnan inherited when it started, such
// as the `tee` of a shell's `2> >(tee log)`, which do not belong to the command.
Descendants descendants_adopt(void);

// Returns firstnan's children that are still running, except the inherited ones. It reaps those
// that have ended.
Descendants descendants_running(const Descendants *inherited);

bool descendants_include(pid_t pid);

#endif
