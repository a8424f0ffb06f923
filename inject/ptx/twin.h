// Makes a kernel's twin: the same code in a module of its own, with probes on its loads and
// stores (see kernels/probe.h). This is all that the rest of the library sees of PTX. It makes no
// CUDA call, and keeps no global state.
#ifndef FIRSTNAN_INJECT_PTX_TWIN_H
#define FIRSTNAN_INJECT_PTX_TWIN_H

#include "inject/program/signature.h"
#include "reports/report.h"

// What an address derives from.
typedef enum {
    BASE_PARAM,    // the pointer `offset` bytes into parameter `index`; in a struct, not always 0
    BASE_TABLE,    // a pointer that was loaded from memory which that pointer leads to
    BASE_VARIABLE, // `variables[index]`
    BASE_UNKNOWN   // any of several, or none of these
} BaseKind;

typedef struct {
    BaseKind base;
    uint32_t index, offset;
    FloatFormat format; // never complex: parts are probed one by one
    bool is_atomic;     // an output that atomics update, and so read too
} TwinOperand;

typedef struct {
    uint32_t output;
    uint32_t line; // 0 without -lineinfo or -G
    char *file;    // the user's own, where the store was inlined from a header of CUDA's; or NULL
} TwinSite;

// The one refusal whose stores inference cannot see either.
#define TWIN_HIDDEN_FLOATS "it stores bits of floats through an integer pointer"

typedef struct {
    char *refusal; // why the kernel cannot be probed, for the report. If set, nothing else is.
    char *ptx;     // its one entry has the original's name. NULL if the kernel stores no floats.
    LIST(TwinOperand) outputs, inputs; // in the order of ProbeTally's outputs and bits
    LIST(TwinSite) sites;
    Strings variables;     // the names whose addresses ProbeArgument must carry, in order
    bool has_unseen_loads; // it may read floats that no input stands for, as from a texture
    bool may_spin;         // it may wait for another block, and so need them all resident at once
    bool is_debug;         // built with -G: it keeps its arithmetic only at optimisation level 0
} Twin;

enum {
    ASSEMBLY_MAX_BYTES = 1 << 30
};

// A module's text, read once for all its kernels.
typedef struct Assembly Assembly;

// Keeps no pointer into `text`, which need not end in a NUL. Text that is not understood gives an
// Assembly whose every twin is refused. NULL only when memory runs out.
Assembly *assembly_read(const char *text, size_t size);
void assembly_free(Assembly *assembly);

// The mangled names of its kernels; NULL past the last. They last as long as the Assembly.
const char *assembly_kernel(const Assembly *assembly, size_t index);

// `kernel` is the mangled name. False only when memory runs out.
bool twin_build(const Assembly *assembly, const char *kernel, Twin *twin);
void twin_free(Twin *twin);

#endif
