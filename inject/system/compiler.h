// Has the driver compile PTX, even that of a newer toolkit.
//
// A driver refuses any `.version` above its own, though few kernels use what a version adds. So the
// version is lowered until the driver takes it. The driver still checks each instruction against
// that version, and refuses code that does need the newer one.
#ifndef FIRSTNAN_INJECT_SYSTEM_COMPILER_H
#define FIRSTNAN_INJECT_SYSTEM_COMPILER_H

#include <cuda.h>

enum {
    COMPILER_MAX_OPTIONS = 5 // of which two are kept for the error log
};

typedef struct {
    unsigned count;
    CUjit_option names[COMPILER_MAX_OPTIONS];
    void *values[COMPILER_MAX_OPTIONS];
} CompilerOptions;

void compiler_add_option(CompilerOptions *options, CUjit_option name, uintptr_t value);

// Loads a module into the current context. `subject` names it in the log, and `what` names it to
// the user. Returns NULL, or why it failed, with the compiler's first error, in a string that lives
// as long as the process.
const char *compiler_load(const char *subject, const char *what, const char *ptx,
                          const CompilerOptions *options, CUmodule *module);

#endif
