// Reads decimal, hexadecimal, octal and binary integers, and 0f, 0d and decimal floats.
#include "tests/sim/ptx/syntax/literal.h"

#include "tests/sim/ptx/base/reals.h"

#include <locale.h>
#include <stdlib.h>

// The program that is being simulated may have chosen a decimal comma.
static double read_decimal(const char *digits, char **end) {
    locale_t plain = newlocale(LC_NUMERIC_MASK, "C", (locale_t)0);
    double value = strtod_l(digits, end, plain);
    freelocale(plain);
    return value;
}

static Literal read_number(Text text, char **end) {
    int prefix = text.length > 2 && text.start[0] == '0' ? text.start[1] | ('a' - 'A') : 0;
    if (prefix == 'f' || prefix == 'd') {
        uint64_t bits = strtoull(text.start + 2, end, 16);
        return (Literal){prefix == 'f' ? LITERAL_F32 : LITERAL_F64, bits};
    }
    uint64_t bits = prefix == 'b' ? strtoull(text.start + 2, end, 2) : strtoull(text.start, end, 0);
    if (**end == '.' || **end == 'e' || **end == 'E') {
        return (Literal){LITERAL_F64, f64_bits(read_decimal(text.start, end))};
    }
    *end += **end == 'U';
    return (Literal){LITERAL_INTEGER, bits};
}

static Literal negate(Literal literal) {
    if (literal.kind == LITERAL_INTEGER) {
        literal.bits = 0 - literal.bits;
    } else {
        literal.bits ^= type_top_bit(literal.kind == LITERAL_F32 ? TYPE_F32 : TYPE_F64);
    }
    return literal;
}

bool literal_is_next(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_NUMBER || lexer_at(lexer, '-') || lexer_at(lexer, '+');
}

Literal literal_parse(Lexer *lexer) {
    lexer_accept(lexer, '+');
    bool negative = lexer_accept(lexer, '-');
    if (lexer->token.kind != TOKEN_NUMBER) {
        lexer_fail_expecting(lexer, "a number");
    }
    Text text = lexer->token.text;
    char *end = NULL;
    Literal literal = read_number(text, &end);
    if (end != text.start + text.length) {
        lexer_fail(lexer, "'%.*s' is not a number", TEXT_ARGS(text));
    }
    lexer_take(lexer);
    return negative ? negate(literal) : literal;
}

uint64_t literal_parse_integer(Lexer *lexer) {
    Literal literal = literal_parse(lexer);
    if (literal.kind != LITERAL_INTEGER) {
        lexer_fail(lexer, "expected an integer, found a float");
    }
    return literal.bits;
}

uint64_t literal_parse_offset(Lexer *lexer) {
    uint64_t offset = 0;
    while (lexer_at(lexer, '+') || lexer_at(lexer, '-')) {
        offset += literal_parse_integer(lexer);
    }
    return offset;
}

uint64_t literal_as(Literal literal, Type type) {
    if (type.kind == KIND_PREDICATE) {
        return literal.bits != 0;
    }
    if (literal.kind == LITERAL_F64 && type.bits == 32) {
        return f32_bits((float)f64_value(literal.bits));
    }
    if (literal.kind == LITERAL_F32 && type.bits == 64) {
        return f64_bits(f32_value(literal.bits));
    }
    return literal.bits;
}
