// Reads numbers, addresses, `generic(address)` and `0xFF00(address)`, which picks out one byte.
#include "tests/sim/ptx/module/initializer.h"

#include "tests/sim/ptx/syntax/literal.h"

uint64_t initializer_measure(const Lexer *lexer, const Declaration *declaration) {
    uint64_t count = 1;
    for (Lexer ahead = *lexer; ahead.token.kind != TOKEN_END && !lexer_at(&ahead, ';');
         lexer_take(&ahead)) {
        count += lexer_at(&ahead, ',');
    }
    return count * type_bytes(declaration->type);
}

static uint64_t parse_address(Lexer *lexer, PtxModule *module, Symbol *variable) {
    Text name = lexer_expect_name(lexer);
    bool generic = text_is(name, "generic") && lexer_accept(lexer, '(');
    if (generic) {
        name = lexer_expect_name(lexer);
        lexer_expect(lexer, ')');
    }
    const Symbol *target = lookup_find(module->by_name, name);
    if (!target || target->span.address == 0) {
        lexer_fail(lexer, "the address of %.*s is not known here", TEXT_ARGS(name));
    }
    *BUMP_APPEND(&module->allocator, variable->uses, variable->use_count) = target->index;
    bool windowed = generic && target->declaration.space == SPACE_CONST;
    return target->span.address + (windowed ? space_window(SPACE_CONST) : 0) +
           literal_parse_offset(lexer);
}

static uint64_t parse_value(Lexer *lexer, PtxModule *module, Symbol *variable) {
    if (!literal_is_next(lexer)) {
        return parse_address(lexer, module, variable);
    }
    Literal literal = literal_parse(lexer);
    if (literal.bits == 0 || !lexer_accept(lexer, '(')) {
        return literal_as(literal, variable->declaration.type);
    }
    uint64_t whole = literal_is_next(lexer) ? literal_parse_integer(lexer)
                                            : parse_address(lexer, module, variable);
    lexer_expect(lexer, ')');
    return (whole & literal.bits) >> __builtin_ctzll(literal.bits);
}

void initializer_parse(Lexer *lexer, PtxModule *module, Symbol *variable) {
    size_t step = type_bytes(variable->declaration.type);
    size_t offset = 0;
    unsigned depth = 0;
    do {
        while (lexer_accept(lexer, '{')) {
            depth++;
        }
        uint64_t value = parse_value(lexer, module, variable);
        if (offset + step > variable->declaration.size) {
            lexer_fail(lexer, "too many values for %.*s", TEXT_ARGS(variable->declaration.name));
        }
        memcpy(variable->span.bytes + offset, &value, step);
        offset += step;
        while (depth > 0 && lexer_accept(lexer, '}')) {
            depth--;
        }
    } while (depth > 0 && lexer_accept(lexer, ','));
    if (depth > 0) {
        lexer_fail_expecting(lexer, "'}'");
    }
}
