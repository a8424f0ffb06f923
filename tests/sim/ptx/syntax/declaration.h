// Declarations of registers, parameters and variables, such as `.shared .align 4 .b8 tile[64]`.
#ifndef FIRSTNAN_SIM_PTX_DECLARATION_H
#define FIRSTNAN_SIM_PTX_DECLARATION_H

#include "tests/sim/ptx/base/types.h"
#include "tests/sim/ptx/syntax/lexer.h"

typedef struct {
    Space space;
    bool is_extern;
    Type type;
    unsigned vector;
    uint64_t alignment;
    Text name;
    uint64_t size;  // 0 for an array of unstated length
    unsigned range; // the 9 of `%r<9>`; 0 for a single name
} Declaration;

bool declaration_is_next(const Lexer *lexer);

// Reads the qualifiers and the first name.
Declaration declaration_parse(Lexer *lexer);

// Reads the name that follows a comma into `declaration`. False when there is no comma.
bool declaration_parse_another(Lexer *lexer, Declaration *declaration);

#endif
