// A hook that is data alone, for libraries with hundreds of calls. A routine lists its parameters
// and what each one means, and one function serves all the routines of a library. As C functions,
// their wrappers would take longer to compile than all the rest of firstnan.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_ROUTINE_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_ROUTINE_H

#include "arch/x86_64/any_call.h"
#include "inject/hooks/hook.h"

_Static_assert((int)HOOK_WRAPPERS == ANY_CALL_STUBS, "each wrapper is a stub");

typedef struct {
    char name[28];
    bool is_real;
    uint8_t role; // this and `place` are for the library's Family to interpret
    uint16_t place;
} Parameter;

typedef struct Routine Routine;

// How to make sense of one library's calls.
typedef struct {
    // NULL if the library does not tell.
    CUstream (*stream_of)(const Call *call, const Routine *routine, const Argument *arguments);
    // Whether the call waits, to return a scalar in host memory. It may be NULL if none does.
    bool (*returns_to_host)(const Call *call, const Routine *routine, const Argument *arguments);
    void (*describe)(Op *op, const Call *call, const Routine *routine, const Argument *arguments);
    // Adds all that `describe` depends on to the key. It may be NULL, and then nothing is recalled.
    void (*identify)(OpKey *key, const Call *call, const Routine *routine,
                     const Argument *arguments);
} Family;

// What the routines with one list of parameters share.
typedef struct {
    const Family *family;
    const Parameter *parameters;
    size_t count;
} Form;

struct Routine {
    Hook hook;
    const Form *form;
    unsigned variant; // for the Family too
};

#define IS_REAL(Type) _Generic((Type *)0, float * : true, double * : true, default : false)

// clang-format off

// Defines and lists the hook of a function that returns a status.
#define ROUTINE_HOOK(library_, symbol_, name_, form_, variant_)                                    \
    ANY_CALL_STUBS_OF(symbol_, routine_##symbol_);                                                 \
    __attribute__((used)) static Routine routine_##symbol_ = {                                     \
        {.library = &(library_), .symbol = #symbol_, .name = (name_),                              \
         .wrappers = {stubs_##symbol_[0], stubs_##symbol_[1], stubs_##symbol_[2],                  \
                      stubs_##symbol_[3]}},                                                        \
        (form_), (variant_)};                                                                      \
    HOOK_LIST(routine_##symbol_##_listed, routine_##symbol_.hook)

// clang-format on

#endif
