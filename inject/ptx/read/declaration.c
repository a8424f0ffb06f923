#include "inject/ptx/read/declaration.h"

static Slice without_first(Slice text) {
    return (Slice){text.start + 1, text.length - 1};
}

bool declaration_comes_next(const Scanner *scanner) {
    Area area;
    return scanner->kind == LEXEME_DIRECTIVE && area_parse(without_first(scanner->text), &area);
}

Declared declaration_read_type(Scanner *scanner) {
    if (!declaration_comes_next(scanner)) {
        scanner_reject(scanner);
    }
    Declared declared = {.area_text = scanner_take(scanner)};
    area_parse(without_first(declared.area_text), &declared.area);
    while (scanner->kind == LEXEME_DIRECTIVE) {
        Slice word = without_first(scanner_take(scanner));
        if (slice_is(word, "align")) {
            scanner_number(scanner);
        } else if (slice_is(word, "attribute")) {
            scanner_skip_past(scanner, ")");
        } else if (slice_among(word, "v2 v4 v8")) {
            declared.is_vector = true;
        } else {
            scalar_type_parse(word, &declared.type);
        }
    }
    return declared;
}

void declaration_check_name(Job *job, Slice name) {
    if (slice_starts_with(name, ADDED) || slice_starts_with(name, "%" ADDED)) {
        job_refuse(job, "it uses the name `%.*s`, which probes need", SLICE_BRIEF(name));
    }
}

static void skip_initial_value(Scanner *scanner, Declared *declared) {
    for (size_t depth = 0; depth > 0 || !slice_among(scanner->text, ", ;");) {
        if (scanner->kind == LEXEME_END) {
            scanner_reject(scanner);
        }
        declared->names_others |= scanner->kind == LEXEME_NAME;
        char first = *scanner_take(scanner).start;
        depth += first == '{';
        depth -= first == '}';
    }
}

void declaration_read_name(Scanner *scanner, Declared *declared) {
    declared->name = scanner_expect_kind(scanner, LEXEME_NAME);
    declared->range = declared->elements = 0;
    declared->names_others = false;
    if (scanner_accept(scanner, "<")) {
        declared->range = scanner_number(scanner);
        scanner_expect(scanner, ">");
    }
    while (scanner_accept(scanner, "[")) {
        uint64_t length = scanner_at(scanner, "]") ? 0 : scanner_number(scanner);
        declared->elements = declared->elements ? declared->elements * length : length;
        scanner_expect(scanner, "]");
    }
    if (scanner_accept(scanner, "=")) {
        declared->has_initial_value = true;
        skip_initial_value(scanner, declared);
    }
}
