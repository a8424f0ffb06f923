// Integer and float literals.
#ifndef FIRSTNAN_SIM_PTX_LITERAL_H
#define FIRSTNAN_SIM_PTX_LITERAL_H

#include "tests/sim/ptx/base/types.h"
#include "tests/sim/ptx/syntax/lexer.h"

typedef struct {
    enum {
        LITERAL_INTEGER,
        LITERAL_F32,
        LITERAL_F64
    } kind;
    uint64_t bits;
} Literal;

bool literal_is_next(const Lexer *lexer);
Literal literal_parse(Lexer *lexer);
uint64_t literal_parse_integer(Lexer *lexer);

// Any `+ 4` or `- 4` that follows a name; 0 when there is none.
uint64_t literal_parse_offset(Lexer *lexer);

// The bits that the literal stands for where a `type` is wanted.
uint64_t literal_as(Literal literal, Type type);

#endif
