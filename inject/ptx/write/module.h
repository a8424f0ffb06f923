// Writes a twin's whole module: the kernel, and only what it reaches. Debugging information is
// left out, since sites already carry their lines.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_MODULE_H
#define FIRSTNAN_INJECT_PTX_WRITE_MODULE_H

#include "inject/ptx/write/function.h"

void twin_module_write(TwinWriter writer);

#endif
