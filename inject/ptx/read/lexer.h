// Splits PTX into tokens. An unexpected token makes these functions refuse the job.
#ifndef FIRSTNAN_INJECT_PTX_READ_LEXER_H
#define FIRSTNAN_INJECT_PTX_READ_LEXER_H

#include <stdint.h>

#include "inject/ptx/job.h"
#include "inject/ptx/slice.h"

typedef enum {
    LEXEME_END,
    LEXEME_NAME,      // with its dots: `ld.global.f32`, `%tid.x`
    LEXEME_DIRECTIVE, // `.reg`
    LEXEME_NUMBER,
    LEXEME_STRING, // with its quotes
    LEXEME_MARK    // any other character
} LexemeKind;

typedef struct {
    Job *job;
    const char *end;
    const char *taken_end; // where the last token that was taken ends
    LexemeKind kind;       // of the token that comes next
    Slice text;
} Scanner;

Scanner scanner_start(Job *job, Slice text);
Slice scanner_take(Scanner *scanner);
_Noreturn void scanner_reject(const Scanner *scanner);

bool scanner_at(const Scanner *scanner, const char *text);
bool scanner_accept(Scanner *scanner, const char *text);
void scanner_expect(Scanner *scanner, const char *text);
Slice scanner_expect_kind(Scanner *scanner, LexemeKind kind);

// Returns an integer's value, or a hexadecimal float's bits. A decimal float gives 0.
uint64_t scanner_number(Scanner *scanner);

// Takes everything up to and including `last`.
void scanner_skip_past(Scanner *scanner, const char *last);
void scanner_skip_braces(Scanner *scanner);

// The text from `start` to the end of the last token taken.
Slice scanner_since(const Scanner *scanner, const char *start);

#endif
