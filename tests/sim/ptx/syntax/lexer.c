// The tokens of PTX. Names never hold a dot, so `ld.global.f32` and `%tid.x` are several tokens.
#include "tests/sim/ptx/syntax/lexer.h"

// Not ctype.h, whose answers follow the program's locale.
static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

static const char *skip_block_comment(Lexer *lexer, const char *at) {
    for (at += 2; *at; at++) {
        if (at[0] == '*' && at[1] == '/') {
            return at + 2;
        }
        lexer->line += *at == '\n';
    }
    lexer_fail(lexer, "a comment is never closed");
}

static const char *skip_blanks(Lexer *lexer, const char *at) {
    for (;;) {
        if (*at == ' ' || *at == '\t' || *at == '\r' || *at == '\n') {
            lexer->line += *at++ == '\n';
        } else if (at[0] == '/' && at[1] == '/') {
            at = strchrnul(at, '\n');
        } else if (at[0] == '/' && at[1] == '*') {
            at = skip_block_comment(lexer, at);
        } else {
            return at;
        }
    }
}

static const char *end_of_name(const char *at) {
    while (is_name_part(*at)) {
        at++;
    }
    return at;
}

static const char *end_of_dotted(const char *at) {
    at = end_of_name(at);
    while (at[0] == ':' && at[1] == ':') {
        at = end_of_name(at + 2);
    }
    return at;
}

static const char *end_of_number(const char *start) {
    const char *at = end_of_name(start);
    bool hexadecimal = start[0] == '0' && start[1] && strchr("xXfFdD", start[1]);
    if (!hexadecimal && *at == '.') {
        at = end_of_name(at + 1);
    }
    if (!hexadecimal && (at[-1] == 'e' || at[-1] == 'E') && (*at == '+' || *at == '-')) {
        at = end_of_name(at + 1);
    }
    return at;
}

static const char *end_of_string(const Lexer *lexer, const char *at) {
    for (at++; *at != '"'; at += at[0] == '\\' && at[1] ? 2 : 1) {
        if (*at == '\0' || *at == '\n') {
            lexer_fail(lexer, "a string is never closed");
        }
    }
    return at + 1;
}

Token lexer_take(Lexer *lexer) {
    Token taken = lexer->token;
    const char *start = skip_blanks(lexer, lexer->rest);
    const char *end = start + 1;
    TokenKind kind = TOKEN_MARK;
    if (*start == '\0') {
        kind = TOKEN_END;
        end = start;
    } else if (is_digit(*start)) {
        kind = TOKEN_NUMBER;
        end = end_of_number(start);
    } else if (is_name_part(*start) || *start == '%') {
        kind = TOKEN_NAME;
        end = end_of_name(start + 1);
    } else if (*start == '.' && is_name_part(start[1])) {
        kind = TOKEN_DOTTED;
        end = end_of_dotted(++start);
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        end = end_of_string(lexer, start);
    }
    lexer->token = (Token){kind, {start, (size_t)(end - start)}, lexer->line};
    lexer->rest = end;
    return taken;
}

Lexer lexer_start(const char *text, Failure *failure) {
    Lexer lexer = {.token.line = 1, .rest = text, .line = 1, .failure = failure};
    lexer_take(&lexer);
    return lexer;
}

bool lexer_at(const Lexer *lexer, char mark) {
    return lexer->token.kind == TOKEN_MARK && lexer->token.text.start[0] == mark;
}

bool lexer_at_dotted(const Lexer *lexer, const char *name) {
    return lexer->token.kind == TOKEN_DOTTED && text_is(lexer->token.text, name);
}

static bool take_if(Lexer *lexer, bool wanted) {
    if (wanted) {
        lexer_take(lexer);
    }
    return wanted;
}

bool lexer_accept(Lexer *lexer, char mark) {
    return take_if(lexer, lexer_at(lexer, mark));
}

bool lexer_accept_dotted(Lexer *lexer, const char *name) {
    return take_if(lexer, lexer_at_dotted(lexer, name));
}

void lexer_expect(Lexer *lexer, char mark) {
    if (!lexer_accept(lexer, mark)) {
        lexer_fail_expecting(lexer, (char[]){'\'', mark, '\'', '\0'});
    }
}

Text lexer_expect_name(Lexer *lexer) {
    if (lexer->token.kind != TOKEN_NAME) {
        lexer_fail_expecting(lexer, "a name");
    }
    return lexer_take(lexer).text;
}

void lexer_skip_line(Lexer *lexer) {
    lexer->rest = strchrnul(lexer->rest, '\n');
    lexer_take(lexer);
}

void lexer_skip_past(Lexer *lexer, char mark) {
    while (lexer->token.kind != TOKEN_END && !lexer_at(lexer, mark)) {
        lexer_take(lexer);
    }
    lexer_expect(lexer, mark);
}

void lexer_fail(const Lexer *lexer, const char *format, ...) {
    PtxMessage cause;
    FAILURE_FORMAT(cause, format);
    failure_raise(lexer->failure, PTX_UNSUPPORTED, "PTX line %u: %s", lexer->token.line,
                  cause.text);
}

void lexer_fail_expecting(const Lexer *lexer, const char *wanted) {
    if (lexer->token.kind == TOKEN_END) {
        lexer_fail(lexer, "expected %s, but the text ends", wanted);
    }
    lexer_fail(lexer, "expected %s, found '%s%.*s'", wanted,
               lexer->token.kind == TOKEN_DOTTED ? "." : "", TEXT_ARGS(lexer->token.text));
}
