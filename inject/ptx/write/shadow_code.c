#include "inject/ptx/write/shadow_code.h"

#include "kernels/probe.h"

// The instruction whose shadow is being written.
typedef struct {
    Emitter *emitter;
    const Shadows *shadows;
    const Action *action;
    const char *guard;
} Shading;

Register shadow_code_register(Emitter *emitter, const Symbol *symbol) {
    return (Register){job_format(emitter->job, "%%" ADDED "shadow_of%u", symbol->index),
                      {SCALAR_BITS, 0, symbol->type.bytes}};
}

void shadow_code_start(Emitter *emitter, const Shadows *shadows, const Instance *instance) {
    for (size_t i = 0; i < instance->routine->symbols.count; i++) {
        const Symbol *symbol = instance->routine->symbols.items[i];
        if (shadows->of_registers[instance->first_symbol + i]) {
            emit(emitter, ".reg .b%u %s", 8U * symbol->type.bytes,
                 shadow_code_register(emitter, symbol).name);
        }
    }
    if (!shadows->local_bytes) {
        return;
    }
    emit(emitter, ".reg .b64 %s", SHADOW_MEMORY);
    if (instance->caller) {
        emit(emitter, "mov.u64 %s, %s", SHADOW_MEMORY,
             emit_argument(emitter, offsetof(ProbeArgument, shadows)));
    } else {
        emit(emitter, ".local .align 8 .b8 " ADDED "shadow_memory[%u]", shadows->local_bytes);
        emit(emitter, "mov.u64 %s, " ADDED "shadow_memory", SHADOW_MEMORY);
    }
}

static const char *text_of(const Shading *shading, Slice text) {
    return job_format(shading->emitter->job, "%.*s", SLICE(text));
}

static const char *zero_like(const Shading *shading, const Term *term) {
    if (!term_is_register(term)) {
        return slice_starts_with(term->text, "0f")   ? "0f00000000"
               : slice_starts_with(term->text, "0d") ? "0d0000000000000000"
                                                     : "0";
    }
    Register zero = register_new(shading->emitter, term->symbol->type.bytes);
    emit(shading->emitter, "mov.b%u %s, 0", 8U * zero.type.bytes, zero.name);
    return zero.name;
}

// Predicates, and the constants of integer instructions, steer the shadow as they do the value.
static const char *source_text(const Shading *shading, size_t operand, const Term *term) {
    ShadowKind kind = shadows_of_operand(shading->shadows, shading->action, operand, term);
    const Opcode *opcode = shading->action->statement->opcode;
    bool steers = term_is_register(term)
                      ? term->symbol->type.kind == SCALAR_PREDICATE
                      : opcode->types[0].kind != SCALAR_FLOAT && !opcode_is(opcode, "mov selp st");
    if (kind == SHADOW_REGISTER) {
        return shadow_code_register(shading->emitter, term->symbol).name;
    }
    return kind == SHADOW_ITSELF || steers ? text_of(shading, term->text)
                                           : zero_like(shading, term);
}

static const char *result_text(const Shading *shading, const Term *term) {
    if (shadows_has(shading->shadows, shading->action->instance, term)) {
        return shadow_code_register(shading->emitter, term->symbol).name;
    }
    return term_is_register(term) ? register_new(shading->emitter, term->symbol->type.bytes).name
                                  : text_of(shading, term->text);
}

static const char *operand_text(const Shading *shading, size_t index) {
    const Argument *operand = &shading->action->statement->operands.items[index];
    const char *text = "";
    for (size_t i = 0; i < operand->terms.count && i < MAX_ELEMENTS; i++) {
        const Term *term = &operand->terms.items[i];
        text = job_format(shading->emitter->job, "%s%s%s", text, i ? ", " : "",
                          index ? source_text(shading, index, term) : result_text(shading, term));
    }
    return operand->shape == SHAPE_VECTOR ? job_format(shading->emitter->job, "{%s}", text) : text;
}

static void write_clone(const Shading *shading) {
    const Statement *statement = shading->action->statement;
    const char *operands = operand_text(shading, 0);
    for (size_t i = 1; i < statement->operands.count && i < MAX_ELEMENTS; i++) {
        operands = job_format(shading->emitter->job, "%s, %s", operands, operand_text(shading, i));
    }
    emit_if(shading->emitter, shading->guard, "%.*s %s", SLICE(statement->opcode_text), operands);
}

// `value` is NULL to give each its own register's.
static void set_results(const Shading *shading, const char *value) {
    const Argument *results = action_results(shading->action);
    for (size_t i = 0; i < results->terms.count; i++) {
        const Term *term = &results->terms.items[i];
        if (shadows_has(shading->shadows, shading->action->instance, term)) {
            emit_if(shading->emitter, shading->guard, "mov.b%u %s, %s",
                    8U * term->symbol->type.bytes, result_text(shading, term),
                    value ? value : text_of(shading, term->name));
        }
    }
}

// The last operand that may bring a sentinel, or 0.
static size_t find_carrier(const Shading *shading) {
    const Statement *statement = shading->action->statement;
    for (size_t i = statement->operands.count; i-- > 1;) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; j < operand->terms.count; j++) {
            if (shadows_of_operand(shading->shadows, shading->action, i,
                                   &operand->terms.items[j]) != SHADOW_ZERO) {
                return i;
            }
        }
    }
    return 0;
}

// A product's other factor counts as one, so that no multiplication is added for ptxas to fuse.
static void write_computed(const Shading *shading) {
    const Statement *statement = shading->action->statement;
    size_t carrier = find_carrier(shading);
    if (sentinels_scale_flag(&shading->shadows->sentinels, shading->action)) {
        emit_if(shading->emitter, shading->guard, "fma.rn.f32 %s, %.*s, %.*s, %s",
                operand_text(shading, 0), SLICE(statement->operands.items[1].text),
                SLICE(statement->operands.items[2].text),
                carrier == 3 ? operand_text(shading, carrier) : "0f00000000");
    } else if (!carrier) {
        set_results(shading, "0");
    } else if (opcode_is(statement->opcode, "mul fma mad div")) {
        set_results(shading, operand_text(shading, carrier));
    } else {
        write_clone(shading);
    }
}

static void write_transfer(const Shading *shading, uint32_t offset) {
    const Transfer *transfer = shading->action->transfer;
    const Argument *value = statement_value(shading->action->statement);
    unsigned bytes = transfer->type.bytes;
    for (size_t i = 0; i < transfer->count; i++, offset += bytes) {
        const Term *term = &value->terms.items[i];
        if (transfer->is_store) {
            emit_if(shading->emitter, shading->guard, "st.local.b%u [%s+%u], %s", 8 * bytes,
                    SHADOW_MEMORY, offset, source_text(shading, 1, term));
        } else if (shadows_has(shading->shadows, shading->action->instance, term)) {
            emit_if(shading->emitter, shading->guard, "ld.local.b%u %s, [%s+%u]", 8 * bytes,
                    result_text(shading, term), SHADOW_MEMORY, offset);
        }
    }
}

static Shading start_shading(Emitter *emitter, const Shadows *shadows, const Action *action) {
    Shading shading = {emitter, shadows, action, NULL};
    const Term *guard = &action->statement->guard;
    shading.guard = guard->symbol ? text_of(&shading, guard->text) : NULL;
    return shading;
}

// Nothing may come between a call and the loads of its results, and an argument must be loaded
// before it can be its own shadow. All else reads its operands before they may change.
static bool comes_after(const Action *action) {
    return action->statement->opcode->role == ROLE_LOAD ||
           action->statement->opcode->role == ROLE_CALL;
}

void shadow_code_before(Emitter *emitter, const Shadows *shadows, size_t position) {
    for (size_t i = 0; i < shadows->ended[position].count; i++) {
        Register shadow = shadow_code_register(emitter, shadows->ended[position].items[i]);
        emit(emitter, "mov.b%u %s, 0", 8U * shadow.type.bytes, shadow.name);
    }
    const Action *action = shadows->writers[position];
    if (!action || comes_after(action)) {
        return;
    }
    Shading shading = start_shading(emitter, shadows, action);
    uint32_t offset;
    if (action->statement->opcode->role != ROLE_STORE) {
        write_computed(&shading);
    } else if (shadows_place(shadows, action->transfer, &offset)) {
        write_transfer(&shading, offset);
    }
}

void shadow_code_after(Emitter *emitter, const Shadows *shadows, size_t position) {
    const Action *action = shadows->writers[position];
    if (!action || !comes_after(action)) {
        return;
    }
    Shading shading = start_shading(emitter, shadows, action);
    uint32_t offset;
    if (action->transfer && shadows_place(shadows, action->transfer, &offset)) {
        write_transfer(&shading, offset);
    } else {
        set_results(&shading, sentinels_load_argument(&shadows->sentinels, action) ? NULL : "0");
    }
}
