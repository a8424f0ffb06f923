#include "inject/ptx/write/sentinel_code.h"

#include "kernels/probe.h"

// The instruction whose sentinel part is being written.
typedef struct {
    Emitter *emitter;
    const SentinelParts *parts;
    const Action *action;
    const char *guard;
} PartWriter;

Register sentinel_code_register(Emitter *emitter, const Symbol *symbol) {
    return (Register){job_format(emitter->job, "%%" ADDED "sentinel_part_of%u", symbol->index),
                      {SCALAR_BITS, 0, symbol->type.bytes}};
}

void sentinel_code_start(Emitter *emitter, const SentinelParts *parts, const Instance *instance) {
    for (size_t i = 0; i < instance->function->symbols.count; i++) {
        const Symbol *symbol = instance->function->symbols.items[i];
        if (parts->of_registers[instance->first_symbol + i]) {
            emit(emitter, ".reg .b%u %s", 8U * symbol->type.bytes,
                 sentinel_code_register(emitter, symbol).name);
        }
    }
    if (!parts->local_bytes) {
        return;
    }
    emit(emitter, ".reg .b64 %s", SENTINEL_PART_MEMORY);
    if (instance->caller) {
        emit(emitter, "mov.u64 %s, %s", SENTINEL_PART_MEMORY,
             emit_argument(emitter, offsetof(ProbeArgument, sentinel_parts)));
    } else {
        emit(emitter, ".local .align 8 .b8 " ADDED "sentinel_part_memory[%u]", parts->local_bytes);
        emit(emitter, "mov.u64 %s, " ADDED "sentinel_part_memory", SENTINEL_PART_MEMORY);
    }
}

static const char *text_of(const PartWriter *writer, Slice text) {
    return job_format(writer->emitter->job, "%.*s", SLICE(text));
}

static const char *zero_like(const PartWriter *writer, const Term *term) {
    if (!term_is_register(term)) {
        return slice_starts_with(term->text, "0f")   ? "0f00000000"
               : slice_starts_with(term->text, "0d") ? "0d0000000000000000"
                                                     : "0";
    }
    Register zero = register_new(writer->emitter, term->symbol->type.bytes);
    emit(writer->emitter, "mov.b%u %s, 0", 8U * zero.type.bytes, zero.name);
    return zero.name;
}

// Predicates and the constants of integer instructions are kept, so that they act on the sentinel
// part as they do on the value.
static const char *input_text(const PartWriter *writer, size_t operand, const Term *term) {
    PartKind kind = sentinel_parts_of_operand(writer->parts, writer->action, operand, term);
    const Opcode *opcode = writer->action->statement->opcode;
    bool steers = term_is_register(term)
                      ? term->symbol->type.kind == SCALAR_PREDICATE
                      : opcode->types[0].kind != SCALAR_FLOAT && !opcode_is(opcode, "mov selp st");
    if (kind == PART_REGISTER) {
        return sentinel_code_register(writer->emitter, term->symbol).name;
    }
    return kind == PART_ITSELF || steers ? text_of(writer, term->text) : zero_like(writer, term);
}

static const char *result_text(const PartWriter *writer, const Term *term) {
    if (sentinel_parts_has(writer->parts, writer->action->instance, term)) {
        return sentinel_code_register(writer->emitter, term->symbol).name;
    }
    return term_is_register(term) ? register_new(writer->emitter, term->symbol->type.bytes).name
                                  : text_of(writer, term->text);
}

static const char *operand_text(const PartWriter *writer, size_t index) {
    const Argument *operand = &writer->action->statement->operands.items[index];
    const char *text = "";
    for (size_t i = 0; i < operand->terms.count && i < MAX_ELEMENTS; i++) {
        const Term *term = &operand->terms.items[i];
        text = job_format(writer->emitter->job, "%s%s%s", text, i ? ", " : "",
                          index ? input_text(writer, index, term) : result_text(writer, term));
    }
    return operand->shape == SHAPE_VECTOR ? job_format(writer->emitter->job, "{%s}", text) : text;
}

static void write_clone(const PartWriter *writer) {
    const Statement *statement = writer->action->statement;
    const char *operands = operand_text(writer, 0);
    for (size_t i = 1; i < statement->operands.count && i < MAX_ELEMENTS; i++) {
        operands = job_format(writer->emitter->job, "%s, %s", operands, operand_text(writer, i));
    }
    emit_if(writer->emitter, writer->guard, "%.*s %s", SLICE(statement->opcode_text), operands);
}

// Sets the sentinel part of each result to `value`, or to the result itself if `value` is NULL.
static void set_results(const PartWriter *writer, const char *value) {
    const Argument *results = action_results(writer->action);
    for (size_t i = 0; i < results->terms.count; i++) {
        const Term *term = &results->terms.items[i];
        if (sentinel_parts_has(writer->parts, writer->action->instance, term)) {
            emit_if(writer->emitter, writer->guard, "mov.b%u %s, %s", 8U * term->symbol->type.bytes,
                    result_text(writer, term), value ? value : text_of(writer, term->name));
        }
    }
}

// Returns the index of the last operand that may hold a sentinel, or 0.
static size_t find_carrier(const PartWriter *writer) {
    const Statement *statement = writer->action->statement;
    for (size_t i = statement->operands.count; i-- > 1;) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; j < operand->terms.count; j++) {
            if (sentinel_parts_of_operand(writer->parts, writer->action, i,
                                          &operand->terms.items[j]) != PART_ZERO) {
                return i;
            }
        }
    }
    return 0;
}

// A product's other factor counts as one, so that no multiplication is added for ptxas to fuse.
static void write_computed(const PartWriter *writer) {
    const Statement *statement = writer->action->statement;
    size_t carrier = find_carrier(writer);
    if (sentinels_scale_flag(&writer->parts->sentinels, writer->action)) {
        emit_if(writer->emitter, writer->guard, "fma.rn.f32 %s, %.*s, %.*s, %s",
                operand_text(writer, 0), SLICE(statement->operands.items[1].text),
                SLICE(statement->operands.items[2].text),
                carrier == 3 ? operand_text(writer, carrier) : "0f00000000");
    } else if (!carrier) {
        set_results(writer, "0");
    } else if (opcode_is(statement->opcode, "mul fma mad div")) {
        set_results(writer, operand_text(writer, carrier));
    } else {
        write_clone(writer);
    }
}

static void write_transfer(const PartWriter *writer, uint32_t offset) {
    const MemoryFlow *transfer = writer->action->transfer;
    const Argument *value = statement_value(writer->action->statement);
    unsigned bytes = transfer->type.bytes;
    for (size_t i = 0; i < transfer->count; i++, offset += bytes) {
        const Term *term = &value->terms.items[i];
        if (transfer->is_store) {
            emit_if(writer->emitter, writer->guard, "st.local.b%u [%s+%u], %s", 8 * bytes,
                    SENTINEL_PART_MEMORY, offset, input_text(writer, 1, term));
        } else if (sentinel_parts_has(writer->parts, writer->action->instance, term)) {
            emit_if(writer->emitter, writer->guard, "ld.local.b%u %s, [%s+%u]", 8 * bytes,
                    result_text(writer, term), SENTINEL_PART_MEMORY, offset);
        }
    }
}

static PartWriter start_writer(Emitter *emitter, const SentinelParts *parts, const Action *action) {
    PartWriter writer = {emitter, parts, action, NULL};
    const Term *guard = &action->statement->guard;
    writer.guard = guard->symbol ? text_of(&writer, guard->text) : NULL;
    return writer;
}

// Most sentinel parts are computed before their instruction, which may overwrite its operands.
// Loads and calls are the exceptions: nothing may come between a call and the loads of its results,
// and an argument must be loaded before it can be copied.
static bool comes_after(const Action *action) {
    return action->statement->opcode->role == ROLE_LOAD ||
           action->statement->opcode->role == ROLE_CALL;
}

void sentinel_code_before(Emitter *emitter, const SentinelParts *parts, size_t position) {
    for (size_t i = 0; i < parts->ended[position].count; i++) {
        Register part = sentinel_code_register(emitter, parts->ended[position].items[i]);
        emit(emitter, "mov.b%u %s, 0", 8U * part.type.bytes, part.name);
    }
    const Action *action = parts->writers[position];
    if (!action || comes_after(action)) {
        return;
    }
    PartWriter writer = start_writer(emitter, parts, action);
    uint32_t offset;
    if (action->statement->opcode->role != ROLE_STORE) {
        write_computed(&writer);
    } else if (sentinel_parts_place(parts, action->transfer, &offset)) {
        write_transfer(&writer, offset);
    }
}

void sentinel_code_after(Emitter *emitter, const SentinelParts *parts, size_t position) {
    const Action *action = parts->writers[position];
    if (!action || !comes_after(action)) {
        return;
    }
    PartWriter writer = start_writer(emitter, parts, action);
    uint32_t offset;
    if (action->transfer && sentinel_parts_place(parts, action->transfer, &offset)) {
        write_transfer(&writer, offset);
    } else {
        set_results(&writer, sentinels_load_argument(&parts->sentinels, action) ? NULL : "0");
    }
}
