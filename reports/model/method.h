// The methods by which an op is checked, and what each can know. A rule asks one of the predicates
// below, which gives its reason, instead of naming a method. All are false for METHOD_NONE.
#ifndef FIRSTNAN_REPORTS_MODEL_METHOD_H
#define FIRSTNAN_REPORTS_MODEL_METHOD_H

#include <stdbool.h>

typedef enum {
    METHOD_NONE, // no call of the operator was checked
    METHOD_SCAN,
    METHOD_PROBE,
    METHOD_INFERRED,
    METHOD_COUNT
} Method;

// The operands are exactly what the call reads and writes.
static inline bool method_knows_extents(Method method) {
    return method == METHOD_SCAN;
}

// The operands may run on over other tensors, and hold values that the call never touched.
static inline bool method_guesses_extents(Method method) {
    return method == METHOD_INFERRED;
}

// The check runs inside the kernel, and sees each load and store.
static inline bool method_sees_stores(Method method) {
    return method == METHOD_PROBE;
}

// The check compares a kernel's memory before and after. It cannot tell how a value was made, nor
// whether one that was there before has been written again.
static inline bool method_sees_only_changes(Method method) {
    return method == METHOD_INFERRED;
}

// The op is a library's call, and not one of the program's kernels.
static inline bool method_checks_library_calls(Method method) {
    return method == METHOD_SCAN;
}

// The name in the JSON, or NULL for METHOD_NONE.
static inline const char *method_name(Method method) {
    static const char *const names[METHOD_COUNT] = {
        [METHOD_SCAN] = "scan", [METHOD_PROBE] = "probe", [METHOD_INFERRED] = "inferred"};
    return names[method];
}

#endif
