// Reads the top level of a module. A function's body is only skimmed, for the variables that it
// declares and the symbols that it names; its instructions wait for a launch.
#include "tests/sim/ptx/module/module.h"

#include "tests/sim/ptx/module/initializer.h"
#include "tests/sim/ptx/syntax/literal.h"

enum {
    FUNCTION_SPACING = 16
};

typedef struct {
    Lexer lexer;
    PtxModule *module;
    const PtxMemory *memory;
} Loader;

// Finds the symbol that an earlier declaration made, or makes it.
static Symbol *declare(PtxModule *module, Lookup **table, Text key, const Declaration *declared) {
    Symbol *symbol = lookup_find(*table, key);
    if (!symbol) {
        symbol = BUMP_NEW(&module->allocator, Symbol, 1);
        symbol->index = module->symbol_count;
        module->symbols = bump_extend(&module->allocator, module->symbols, module->symbol_count,
                                      sizeof(Symbol *));
        module->symbols[module->symbol_count++] = symbol;
        lookup_add(table, &module->allocator, key, symbol);
    }
    if (!symbol->is_defined) {
        symbol->declaration = *declared;
    }
    return symbol;
}

static void mark_defined(Loader *loader, Symbol *symbol) {
    if (symbol->is_defined) {
        lexer_fail(&loader->lexer, "%.*s is defined twice", TEXT_ARGS(symbol->declaration.name));
    }
    symbol->is_defined = true;
}

static void define_variable(Loader *loader, Symbol *variable) {
    Lexer *lexer = &loader->lexer;
    Declaration *declaration = &variable->declaration;
    mark_defined(loader, variable);
    if (declaration->space == SPACE_SHARED) {
        return;
    }
    if (declaration->space != SPACE_GLOBAL && declaration->space != SPACE_CONST) {
        lexer_fail(lexer, ".%s is not supported outside functions", space_name(declaration->space));
    }
    bool initialised = lexer_accept(lexer, '=');
    if (initialised && declaration->size == 0) {
        declaration->size = initializer_measure(lexer, declaration);
    }
    uint64_t size = declaration->size ? declaration->size : 1;
    const PtxMemory *memory = loader->memory;
    if (!memory->allocate(memory->owner, size, declaration->alignment, &variable->span)) {
        lexer_fail(lexer, "no room for the variable %.*s", TEXT_ARGS(declaration->name));
    }
    variable->span.size = size;
    if (initialised) {
        initializer_parse(lexer, loader->module, variable);
    }
}

static uint64_t position_of(const Declaration *declaration) {
    return (uintptr_t)declaration->name.start;
}

// `owner` is the function that the declaration is in, if any.
static void parse_variables(Loader *loader, Symbol *owner, bool is_extern) {
    PtxModule *module = loader->module;
    Declaration declaration = declaration_parse(&loader->lexer);
    do {
        uint64_t position = position_of(&declaration);
        Symbol *variable =
            owner
                ? declare(module, &module->by_position, lookup_number_key(&position), &declaration)
                : declare(module, &module->by_name, declaration.name, &declaration);
        if (owner) {
            *BUMP_APPEND(&module->allocator, owner->uses, owner->use_count) = variable->index;
        }
        if (!is_extern && !declaration.is_extern) {
            define_variable(loader, variable);
        }
    } while (declaration_parse_another(&loader->lexer, &declaration));
}

static bool at_static_variable(const Lexer *lexer) {
    return lexer->token.kind == TOKEN_DOTTED &&
           text_find(lexer->token.text, "shared global const extern") >= 0;
}

static void skim_body(Loader *loader, Symbol *function) {
    Lexer *lexer = &loader->lexer;
    PtxModule *module = loader->module;
    bool in_opcode = false; // where .shared is a modifier
    int depth = 0;
    do {
        if (lexer->token.kind == TOKEN_END) {
            lexer_fail_expecting(lexer, "'}'");
        }
        if (!in_opcode && at_static_variable(lexer)) {
            parse_variables(loader, function, false);
        }
        depth += lexer_at(lexer, '{') - lexer_at(lexer, '}');
        Token token = lexer_take(lexer);
        in_opcode = token.kind == TOKEN_NAME || token.kind == TOKEN_DOTTED;
        const Symbol *used =
            token.kind == TOKEN_NAME ? lookup_find(module->by_name, token.text) : NULL;
        if (used) {
            *BUMP_APPEND(&module->allocator, function->uses, function->use_count) = used->index;
        }
    } while (depth > 0);
}

static void parse_params(Lexer *lexer, BumpAllocator *allocator, Function *function) {
    if (!lexer_accept(lexer, '(') || lexer_accept(lexer, ')')) {
        return;
    }
    do {
        *BUMP_APPEND(allocator, function->params, function->param_count) = declaration_parse(lexer);
    } while (lexer_accept(lexer, ','));
    lexer_expect(lexer, ')');
}

static void parse_tuning(Lexer *lexer, Function *function) {
    while (lexer->token.kind == TOKEN_DOTTED) {
        Text directive = lexer_take(lexer).text;
        uint64_t product = 1;
        while (lexer->token.kind == TOKEN_NUMBER) {
            product *= literal_parse_integer(lexer);
            lexer_accept(lexer, ',');
        }
        if (text_find(directive, "maxntid reqntid") >= 0) {
            function->max_threads = (unsigned)product;
        } else if (text_is(directive, "pragma")) {
            lexer_skip_past(lexer, ';');
        } else if (text_find(directive, "minnctapersm maxnctapersm maxnreg noreturn maxclusterrank "
                                        "reqnctapercluster explicitcluster") < 0) {
            lexer_fail(lexer, "unknown directive .%.*s", TEXT_ARGS(directive));
        }
    }
}

static void parse_function(Loader *loader) {
    Lexer *lexer = &loader->lexer;
    PtxModule *module = loader->module;
    Function function = {.is_kernel = text_is(lexer_take(lexer).text, "entry")};
    if (lexer_accept(lexer, '(')) {
        function.result = declaration_parse(lexer);
        lexer_expect(lexer, ')');
    }
    Declaration declaration = {.space = SPACE_CODE, .name = lexer_expect_name(lexer)};
    parse_params(lexer, &module->allocator, &function);
    parse_tuning(lexer, &function);
    function.body = *lexer;

    Symbol *symbol = declare(module, &module->by_name, declaration.name, &declaration);
    if (!symbol->is_defined) {
        symbol->function = function;
        symbol->span.address = space_window(SPACE_CODE) + symbol->index * FUNCTION_SPACING;
    }
    if (lexer_at(lexer, '{')) {
        mark_defined(loader, symbol);
        skim_body(loader, symbol);
    } else {
        lexer_expect(lexer, ';');
    }
}

static void parse_directive(Loader *loader) {
    Lexer *lexer = &loader->lexer;
    bool is_extern = lexer_accept_dotted(lexer, "extern");
    Text word = lexer->token.text;
    if (lexer->token.kind != TOKEN_DOTTED) {
        lexer_fail_expecting(lexer, "a directive");
    } else if (text_find(word, "visible weak common") >= 0) {
        lexer_take(lexer);
    } else if (text_find(word, "entry func") >= 0) {
        parse_function(loader);
    } else if (declaration_is_next(lexer)) {
        parse_variables(loader, NULL, is_extern);
        lexer_expect(lexer, ';');
    } else if (text_find(word, "version target file") >= 0) {
        lexer_skip_line(lexer);
    } else if (lexer_accept_dotted(lexer, "address_size")) {
        if (literal_parse_integer(lexer) != 64) {
            lexer_fail(lexer, "only 64-bit addresses are supported");
        }
    } else if (text_find(word, "section pragma") >= 0) {
        lexer_skip_past(lexer, text_is(word, "section") ? '}' : ';');
    } else {
        lexer_fail(lexer, "unknown directive .%.*s", TEXT_ARGS(word));
    }
}

void module_parse(PtxModule *module, const char *text, const PtxMemory *memory, Failure *failure) {
    const char *kept = bump_copy(&module->allocator, text, strlen(text) + 1);
    Loader loader = {lexer_start(kept, failure), module, memory};
    if (!lexer_at_dotted(&loader.lexer, "version")) {
        lexer_fail_expecting(&loader.lexer, ".version");
    }
    while (loader.lexer.token.kind != TOKEN_END) {
        parse_directive(&loader);
    }
}

const Symbol *module_inner_variable(const PtxModule *module, const Declaration *declaration) {
    uint64_t position = position_of(declaration);
    return lookup_find(module->by_position, lookup_number_key(&position));
}

const Symbol *module_function_at(const PtxModule *module, uint64_t address) {
    uint64_t index = (address - space_window(SPACE_CODE)) / FUNCTION_SPACING;
    const Symbol *symbol = index < module->symbol_count ? module->symbols[index] : NULL;
    return symbol && symbol->span.address == address ? symbol : NULL;
}
