// Splits PTX into tokens. A lexer is a plain value: a copy of one resumes where it stood.
#ifndef FIRSTNAN_SIM_PTX_LEXER_H
#define FIRSTNAN_SIM_PTX_LEXER_H

#include "tests/sim/ptx/base/failure.h"
#include "tests/sim/ptx/base/text.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_DOTTED, // a directive or a modifier; its text leaves the dot out
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_MARK // one character of punctuation
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text;
    unsigned line;
} Token;

typedef struct {
    Token token; // the next to be taken
    const char *rest;
    unsigned line;
    Failure *failure;
} Lexer;

Lexer lexer_start(const char *text, Failure *failure);
Token lexer_take(Lexer *lexer);

bool lexer_at(const Lexer *lexer, char mark);
bool lexer_at_dotted(const Lexer *lexer, const char *name);
bool lexer_accept(Lexer *lexer, char mark);
bool lexer_accept_dotted(Lexer *lexer, const char *name);
void lexer_expect(Lexer *lexer, char mark);
Text lexer_expect_name(Lexer *lexer);

// For the directives that end with their line, such as .loc.
void lexer_skip_line(Lexer *lexer);
void lexer_skip_past(Lexer *lexer, char mark);

_Noreturn void lexer_fail(const Lexer *lexer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
_Noreturn void lexer_fail_expecting(const Lexer *lexer, const char *wanted);

#endif
