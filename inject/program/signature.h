// What a kernel's mangled name says about it: its readable name, and each parameter's kind.
#ifndef FIRSTNAN_INJECT_PROGRAM_SIGNATURE_H
#define FIRSTNAN_INJECT_PROGRAM_SIGNATURE_H

#include "reports/model/finding.h"

typedef enum {
    PARAM_FLOAT,           // a float passed by value
    PARAM_VALUE,           // any other value; a struct or a wide integer may hide a pointer
    PARAM_FLOAT_POINTER,   // to floats of `format`
    PARAM_INTEGER_POINTER, // to something known not to be floats
    PARAM_OPAQUE_POINTER   // to void, char, a struct or more pointers
} ParamKind;

typedef struct {
    ParamKind kind;
    FloatFormat format;
    bool writable;       // a pointer through which the kernel may store
    IntegerType integer; // of the value, or of what it points to, if that is plain integers
} ParamType;

typedef struct {
    char *name; // without its parameters and return type
    bool known; // false for an `extern "C"` kernel, which has no `params`
    LIST(ParamType) params;
} Signature;

// Returns false when memory runs out.
bool signature_parse(const char *mangled, Signature *signature);
void signature_free(Signature *signature);

#endif
