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

// Starts adopting. It gives the children that firstnan was started with, such as the `tee` of a
// shell's `2> >(tee log)`, which are none of the command's.
Descendants descendants_adopt(void);

// firstnan's children that are still running, other than those. It reaps the ones that have ended.
Descendants descendants_running(const Descendants *strangers);

bool descendants_include(pid_t pid);

#endif
