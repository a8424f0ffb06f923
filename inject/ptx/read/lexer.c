#include "inject/ptx/read/lexer.h"

// These do not follow the program's locale, as <ctype.h> would.
static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_part(char c) {
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || c == '$';
}

static bool has_pair(const char *at, const char *end, const char *pair) {
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

static const char *skip_to(const char *at, const char *end, const char *stop) {
    const char *found = memmem(at, (size_t)(end - at), stop, strlen(stop));
    return found ? found + strlen(stop) : end;
}

static const char *skip_blanks(const char *at, const char *end) {
    for (;;) {
        if (at < end && (*at == ' ' || (*at >= '\t' && *at <= '\r'))) {
            at++;
        } else if (has_pair(at, end, "//")) {
            at = skip_to(at, end, "\n");
        } else if (has_pair(at, end, "/*")) {
            at = skip_to(at + 2, end, "*/");
        } else {
            return at;
        }
    }
}

static const char *skip_word(const char *at, const char *end, bool with_dots) {
    for (;;) {
        if (at < end && (is_name_part(*at) || (with_dots && *at == '.'))) {
            at++;
        } else if (has_pair(at, end, "::")) {
            at += 2;
        } else {
            return at;
        }
    }
}

static const char *skip_number(const char *start, const char *end) {
    const char *at = skip_word(start, end, true);
    bool has_exponent = (at[-1] | ' ') == 'e' && memchr(start, '.', (size_t)(at - start));
    return has_exponent && at < end && (*at == '-' || *at == '+') ? skip_word(at + 1, end, false)
                                                                  : at;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end && *at != '"'; at++) {
        at += *at == '\\' && at + 1 < end;
    }
    return at < end ? at + 1 : end;
}

Slice scanner_take(Scanner *scanner) {
    Slice taken = scanner->text;
    const char *end = scanner->end;
    const char *start = skip_blanks(slice_end(taken), end);
    const char *stop = start;
    if (start == end) {
        scanner->kind = LEXEME_END;
    } else if (is_digit(*start)) {
        scanner->kind = LEXEME_NUMBER;
        stop = skip_number(start, end);
    } else if (is_name_part(*start) || *start == '%') {
        scanner->kind = LEXEME_NAME;
        stop = skip_word(start + 1, end, true);
    } else if (*start == '.') {
        scanner->kind = LEXEME_DIRECTIVE;
        stop = skip_word(start + 1, end, false);
    } else if (*start == '"') {
        scanner->kind = LEXEME_STRING;
        stop = skip_string(start, end);
    } else {
        scanner->kind = LEXEME_MARK;
        stop = start + 1;
    }
    scanner->taken_end = slice_end(taken);
    scanner->text = slice_between(start, stop);
    return taken;
}

Scanner scanner_start(Job *job, Slice text) {
    Scanner scanner = {.job = job, .end = slice_end(text), .text = {text.start, 0}};
    scanner_take(&scanner);
    return scanner;
}

void scanner_reject(const Scanner *scanner) {
    if (scanner->kind == LEXEME_END) {
        job_refuse(scanner->job, "its PTX ends too soon");
    }
    char first = *scanner->text.start;
    if (scanner->kind == LEXEME_STRING || first < ' ' || first > '~') {
        job_refuse(scanner->job, "its PTX is not understood");
    }
    job_refuse(scanner->job, "its PTX is not understood at `%.*s`", SLICE_BRIEF(scanner->text));
}

bool scanner_at(const Scanner *scanner, const char *text) {
    return slice_is(scanner->text, text);
}

bool scanner_accept(Scanner *scanner, const char *text) {
    bool found = scanner_at(scanner, text);
    if (found) {
        scanner_take(scanner);
    }
    return found;
}

void scanner_expect(Scanner *scanner, const char *text) {
    if (!scanner_accept(scanner, text)) {
        scanner_reject(scanner);
    }
}

Slice scanner_expect_kind(Scanner *scanner, LexemeKind kind) {
    if (scanner->kind != kind) {
        scanner_reject(scanner);
    }
    return scanner_take(scanner);
}

uint64_t scanner_number(Scanner *scanner) {
    Slice text = scanner_expect_kind(scanner, LEXEME_NUMBER);
    if (memchr(text.start, '.', text.length)) {
        return 0;
    }
    unsigned base = *text.start == '0' ? 8 : 10;
    size_t at = 0;
    if (base == 8 && text.length > 2 && strchr("xfdb", text.start[1] | ' ')) {
        base = (text.start[1] | ' ') == 'b' ? 2 : 16;
        at = 2;
    }
    uint64_t value = 0;
    for (; at < text.length && text.start[at] != 'U'; at++) {
        char c = text.start[at];
        value = value * base + (unsigned)(is_digit(c) ? c - '0' : (c | ' ') - 'a' + 10);
    }
    return value;
}

static Slice take_before_end(Scanner *scanner) {
    if (scanner->kind == LEXEME_END) {
        scanner_reject(scanner);
    }
    return scanner_take(scanner);
}

void scanner_skip_past(Scanner *scanner, const char *last) {
    while (!scanner_accept(scanner, last)) {
        take_before_end(scanner);
    }
}

void scanner_skip_braces(Scanner *scanner) {
    scanner_expect(scanner, "{");
    for (size_t depth = 1; depth > 0;) {
        char first = *take_before_end(scanner).start;
        depth += first == '{';
        depth -= first == '}';
    }
}

Slice scanner_since(const Scanner *scanner, const char *start) {
    return slice_between(start, scanner->taken_end > start ? scanner->taken_end : start);
}
