// Reads a declaration of registers or variables, in two parts: `.local .align 8 .b8` and `a[16]`.
#ifndef FIRSTNAN_INJECT_PTX_READ_DECLARATION_H
#define FIRSTNAN_INJECT_PTX_READ_DECLARATION_H

#include "inject/ptx/read/lexer.h"
#include "inject/ptx/read/opcode.h"

// Every name that a twin adds starts with this, after a register's `%`.
#define ADDED "fnan_"

typedef struct {
    Area area;
    ScalarType type;
    bool is_vector;
    Slice area_text; // the directive that names the area

    Slice name;
    uint64_t range;    // the N of `%r<N>`, or 0
    uint64_t elements; // of an array; 0 for a scalar, or an array without a size
    bool has_initial_value;
    bool names_others; // its initial value holds an address
} Declared;

bool declaration_comes_next(const Scanner *scanner);
Declared declaration_read_type(Scanner *scanner);
void declaration_read_name(Scanner *scanner, Declared *declared);

// Refuses a name that could be mistaken for one of a twin's own.
void declaration_check_name(Job *job, Slice name);

#endif
