// The values that .global and .const variables start with.
#ifndef FIRSTNAN_SIM_PTX_INITIALIZER_H
#define FIRSTNAN_SIM_PTX_INITIALIZER_H

#include "tests/sim/ptx/module/module.h"

// Both start after the equals sign. The first leaves the lexer there.
uint64_t initializer_measure(const Lexer *lexer, const Declaration *declaration);
void initializer_parse(Lexer *lexer, PtxModule *module, Symbol *variable);

#endif
