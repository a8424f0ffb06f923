// Scopes, declarations, labels and statements.
#include "tests/sim/ptx/lower/body.h"

#include "tests/sim/ptx/instructions/instructions.h"

enum {
    LARGEST_LOCAL = 1 << 24,
    MOST_REGISTERS = 1 << 26
};

static void bind_name(Builder *builder, const Lexer *lexer, Text name, Binding binding) {
    if (!builder_bind(builder, name, binding)) {
        lexer_fail(lexer, "%.*s is declared twice", TEXT_ARGS(name));
    }
}

static Binding declare(Builder *builder, const Lexer *lexer, const Declaration *declaration) {
    Binding binding = {.type = declaration->type};
    if (declaration->space == SPACE_REGISTER) {
        if (declaration->vector > 1 || builder->register_count > MOST_REGISTERS) {
            lexer_fail(lexer, "%s",
                       declaration->vector > 1 ? "vector registers are not supported"
                                               : "too many registers");
        }
        binding.kind = BOUND_REGISTER;
        binding.count = declaration->range;
        binding.number = builder_registers(builder, binding.count ? binding.count : 1).index;
    } else if (declaration->space == SPACE_LOCAL || declaration->space == SPACE_PARAM) {
        if (declaration->size + declaration->alignment + builder->local_bytes > LARGEST_LOCAL) {
            lexer_fail(lexer, "%.*s is too large", TEXT_ARGS(declaration->name));
        }
        binding.kind = BOUND_SLOT;
        binding.slot = builder_slot(builder, declaration);
    } else {
        binding.kind = BOUND_SYMBOL;
        binding.symbol = module_inner_variable(builder->kernel->module, declaration);
        if (!binding.symbol) {
            lexer_fail(lexer, "%.*s cannot be declared here", TEXT_ARGS(declaration->name));
        }
    }
    bind_name(builder, lexer, declaration->name, binding);
    return binding;
}

static Slot declare_param(Builder *builder, const Lexer *lexer, const Declaration *param) {
    if (param->space != SPACE_PARAM) {
        lexer_fail(lexer, "parameters must be in .param space");
    }
    return declare(builder, lexer, param).slot;
}

static void declare_params(Builder *builder, const Lexer *lexer) {
    const Function *function = builder->function;
    Signature *signature = &builder->code.signature;
    for (size_t i = 0; i < function->param_count; i++) {
        if (function->is_kernel) {
            PtxParam param = builder->kernel->info.params[i];
            bind_name(builder, lexer, function->params[i].name,
                      (Binding){BOUND_KERNEL_PARAM, .slot = {param.offset, param.size}});
        } else {
            *BUMP_APPEND(builder->kept, signature->arguments, signature->argument_count) =
                declare_param(builder, lexer, &function->params[i]);
        }
    }
    if (function->result.size) {
        signature->result = declare_param(builder, lexer, &function->result);
    }
}

static void parse_declarations(Builder *builder, Lexer *lexer) {
    Declaration declaration = declaration_parse(lexer);
    do {
        declare(builder, lexer, &declaration);
    } while (declaration_parse_another(lexer, &declaration));
    // Loading the module has dealt with the initialisers of static variables.
    if (lexer_at(lexer, '=') && module_inner_variable(builder->kernel->module, &declaration)) {
        lexer_skip_past(lexer, ';');
    } else {
        lexer_expect(lexer, ';');
    }
}

static void parse_label(Builder *builder, Lexer *lexer) {
    Text name = lexer_expect_name(lexer);
    lexer_expect(lexer, ':');
    Binding binding = {BOUND_LABEL, .number = (uint32_t)builder->instruction_count};
    if (lexer_accept_dotted(lexer, "callprototype") || lexer_accept_dotted(lexer, "calltargets")) {
        lexer_skip_past(lexer, ';');
        return;
    }
    if (lexer_accept_dotted(lexer, "branchtargets")) {
        binding.kind = BOUND_JUMP_TABLE;
        do {
            *BUMP_APPEND(&builder->scratch, binding.labels, binding.count) =
                lexer_expect_name(lexer);
        } while (lexer_accept(lexer, ','));
        lexer_expect(lexer, ';');
    }
    bind_name(builder, lexer, name, binding);
}

static bool at_label(const Lexer *lexer) {
    Lexer ahead = *lexer;
    return lexer_take(&ahead).kind == TOKEN_NAME && lexer_at(&ahead, ':');
}

static void parse_item(Builder *builder, Lexer *lexer) {
    if (lexer_accept(lexer, '{')) {
        builder_open_scope(builder);
    } else if (lexer_accept(lexer, '}')) {
        builder_close_scope(builder);
    } else if (lexer_at_dotted(lexer, "loc") || lexer_at_dotted(lexer, "file")) {
        lexer_skip_line(lexer);
    } else if (lexer_at_dotted(lexer, "pragma") || lexer_at(lexer, ';')) {
        lexer_skip_past(lexer, ';');
    } else if (declaration_is_next(lexer)) {
        parse_declarations(builder, lexer);
    } else if (at_label(lexer)) {
        parse_label(builder, lexer);
    } else {
        Statement statement;
        statement_parse(lexer, &builder->scratch, &statement);
        instruction_decode(builder, &statement);
    }
}

static void resolve_labels(Builder *builder) {
    for (size_t i = 0; i < builder->reference_count; i++) {
        const Reference *reference = &builder->references[i];
        Binding label = builder_find(builder, reference->scope, reference->label);
        if (label.kind != BOUND_LABEL) {
            failure_raise(builder->failure, PTX_UNSUPPORTED, "PTX line %u: there is no label %.*s",
                          reference->line, TEXT_ARGS(reference->label));
        }
        *reference->target = label.number;
        builder->instructions[label.number].is_target = true;
    }
}

void body_parse(Builder *builder) {
    Lexer lexer = builder->function->body;
    lexer.failure = builder->failure;
    builder_constant(builder, 0);
    builder->carry = builder_registers(builder, 1);
    builder->code.local_alignment = 1;
    builder_open_scope(builder);
    declare_params(builder, &lexer);

    unsigned last_line = 0;
    do {
        last_line = lexer.token.line;
        parse_item(builder, &lexer);
    } while (builder->scope->outer);
    builder_emit(builder,
                 &(Instruction){.line = last_line,
                                .flow = builder->function->is_kernel ? FLOW_EXIT : FLOW_RETURN});
    resolve_labels(builder);
}
