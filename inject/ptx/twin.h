// Makes a kernel's twin: the same code in a module of its own, with probes on its loads and
// stores (see kernels/probe.h). This is all that the rest of the library sees of PTX. It makes no
// CUDA call, and keeps no global state.
#ifndef FIRSTNAN_INJECT_PTX_TWIN_H
#define FIRSTNAN_INJECT_PTX_TWIN_H

#include "inject/program/signature.h"
#include "reports/model/report.h"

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
    FloatFormat format;  // never complex: parts are probed one by one
    bool is_atomic;      // an output that atomics update, and so read too
    IntegerType integer; // of an operand that holds no floats, and has no `format`
    uint32_t sources;    // of an output: a bit for each input that it is made from, and see below
} TwinOperand;

enum {
    TWIN_UNSEEN_SOURCE = 1 << 16 // floats that no input stands for
};

typedef struct {
    uint32_t output;
    uint32_t line; // 0 without -lineinfo or -G
    char *file;    // the user's own, where the store was inlined from a header of CUDA's; or NULL
} TwinSite;

// The one refusal whose stores inference cannot see either.
#define TWIN_HIDDEN_FLOATS "it stores bits of floats through an integer pointer"

// The detailed twin's entry has its original's name with this after it.
#define TWIN_DETAILED_SUFFIX "$detailed"

typedef struct {
    char *refusal; // why the kernel cannot be probed, for the report. If set, nothing else is.
    char *ptx;     // its first entry has the original's name. NULL if the kernel stores no floats.
    LIST(TwinOperand) outputs, inputs; // in the order of ProbeTally's outputs and bits
    LIST(TwinOperand) integers;        // inputs that only the detailed twin looks at
    LIST(TwinSite) sites;
    Strings variables; // the names whose addresses ProbeArgument must carry, in order
    // The detailed twin's ProbeDetails: so many of the outputs, inputs and integers, in that order.
    // 0 if there is no such twin.
    uint32_t detail_count;
    bool has_unseen_loads; // it may read floats that no input stands for, as from a texture
    bool may_spin;         // it may wait for another block, and so need them all resident at once
    bool takes_desk;       // its plain twin makes fewer atomics with a ProbeArgument's `desk`
    bool is_debug;         // built with -G: it keeps its arithmetic only at optimisation level 0
} Twin;

// Counts through the inputs and then the integers.
static inline const TwinOperand *twin_input(const Twin *twin, size_t index) {
    return index < twin->inputs.count ? &twin->inputs.items[index]
                                      : &twin->integers.items[index - twin->inputs.count];
}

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
