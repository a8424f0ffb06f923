// Reads a declaration as far as its initialiser.
#include "tests/sim/ptx/syntax/declaration.h"

#include "tests/sim/ptx/syntax/literal.h"

#define LARGEST_VARIABLE (UINT64_C(1) << 40)
#define LARGEST_RANGE (1U << 24)

bool declaration_is_next(const Lexer *lexer) {
    Space space;
    return lexer->token.kind == TOKEN_DOTTED &&
           (space_named(lexer->token.text, &space) || text_is(lexer->token.text, "extern"));
}

// What follows .ptr describes the memory pointed to, not the parameter.
static void skip_pointee(Lexer *lexer) {
    if (declaration_is_next(lexer)) {
        lexer_take(lexer);
    }
    if (lexer_accept_dotted(lexer, "align")) {
        literal_parse_integer(lexer);
    }
}

static void parse_qualifier(Lexer *lexer, Declaration *declaration) {
    Text word = lexer_take(lexer).text;
    Type type = type_named(word);
    if (type.kind != KIND_NONE) {
        declaration->type = type;
    } else if (text_is(word, "align")) {
        declaration->alignment = literal_parse_integer(lexer);
    } else if (text_is(word, "v2") || text_is(word, "v4")) {
        declaration->vector = (unsigned)(word.start[1] - '0');
    } else if (text_is(word, "extern")) {
        declaration->is_extern = true;
    } else if (text_is(word, "ptr")) {
        skip_pointee(lexer);
    } else if (text_is(word, "attribute")) {
        lexer_skip_past(lexer, ')');
    } else if (!space_named(word, &declaration->space)) {
        lexer_fail(lexer, "unknown qualifier .%.*s", TEXT_ARGS(word));
    }
}

static uint64_t parse_at_most(Lexer *lexer, uint64_t limit) {
    uint64_t count = literal_parse_integer(lexer);
    if (count > limit) {
        lexer_fail(lexer, "the declaration is too large");
    }
    return count;
}

static void parse_name(Lexer *lexer, Declaration *declaration) {
    declaration->name = lexer_expect_name(lexer);
    declaration->size = (uint64_t)type_bytes(declaration->type) * declaration->vector;
    declaration->range = 0;
    if (lexer_accept(lexer, '<')) {
        declaration->range = (unsigned)parse_at_most(lexer, LARGEST_RANGE);
        lexer_expect(lexer, '>');
    }
    while (lexer_accept(lexer, '[')) {
        uint64_t limit = LARGEST_VARIABLE / (declaration->size + 1);
        declaration->size *= lexer_at(lexer, ']') ? 0 : parse_at_most(lexer, limit);
        lexer_expect(lexer, ']');
    }
}

Declaration declaration_parse(Lexer *lexer) {
    Declaration declaration = {.space = SPACE_GENERIC, .vector = 1};
    while (lexer->token.kind == TOKEN_DOTTED) {
        parse_qualifier(lexer, &declaration);
    }
    if (declaration.space == SPACE_GENERIC || declaration.type.kind == KIND_NONE) {
        lexer_fail_expecting(lexer, "a state space and a type");
    }
    parse_name(lexer, &declaration);
    if (declaration.alignment == 0) {
        unsigned natural = type_bytes(declaration.type) * declaration.vector;
        declaration.alignment = natural ? natural : 1;
    }
    return declaration;
}

bool declaration_parse_another(Lexer *lexer, Declaration *declaration) {
    if (!lexer_accept(lexer, ',')) {
        return false;
    }
    parse_name(lexer, declaration);
    return true;
}
