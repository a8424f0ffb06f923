// Scopes, and the pools of registers, constants and local memory.
#include "tests/sim/ptx/decode/builder.h"

#include <stdlib.h>

void builder_open_scope(Builder *builder) {
    Scope *scope = BUMP_NEW(&builder->scratch, Scope, 1);
    scope->outer = builder->scope;
    scope->outer_local_bytes = builder->local_bytes;
    builder->scope = scope;
}

void builder_close_scope(Builder *builder) {
    builder->local_bytes = builder->scope->outer_local_bytes;
    builder->scope = builder->scope->outer;
}

bool builder_bind(Builder *builder, Text name, Binding binding) {
    bool is_range = binding.kind == BOUND_REGISTER && binding.count > 0;
    Lookup **table = is_range ? &builder->scope->ranges : &builder->scope->names;
    if (lookup_find(*table, name)) {
        return false;
    }
    lookup_add(table, &builder->scratch, name,
               bump_copy(&builder->scratch, &binding, sizeof binding));
    return true;
}

static Binding find_in_range(const Scope *scope, Text name) {
    Text stem = name;
    while (stem.length > 0 && strchr("0123456789", stem.start[stem.length - 1])) {
        stem.length--;
    }
    const Binding *range = stem.length < name.length ? lookup_find(scope->ranges, stem) : NULL;
    unsigned long number = range ? strtoul(name.start + stem.length, NULL, 10) : 0;
    if (!range || number >= range->count) {
        return (Binding){BOUND_NOTHING};
    }
    return (Binding){BOUND_REGISTER, range->type, .number = range->number + (uint32_t)number};
}

Binding builder_find(const Builder *builder, const Scope *scope, Text name) {
    for (; scope; scope = scope->outer) {
        const Binding *exact = lookup_find(scope->names, name);
        Binding binding = exact ? *exact : find_in_range(scope, name);
        if (binding.kind != BOUND_NOTHING) {
            return binding;
        }
    }
    const Symbol *symbol = lookup_find(builder->kernel->module->by_name, name);
    return (Binding){symbol ? BOUND_SYMBOL : BOUND_NOTHING, .symbol = symbol};
}

Operand builder_registers(Builder *builder, uint32_t count) {
    Operand first = {BANK_REGISTER, builder->register_count};
    builder->register_count += count;
    return first;
}

Operand builder_constant(Builder *builder, uint64_t value) {
    Operand *operand = lookup_find(builder->constant_operands, lookup_number_key(&value));
    if (!operand) {
        operand = BUMP_NEW(&builder->scratch, Operand, 1);
        *operand = (Operand){BANK_CONSTANT, (uint32_t)builder->constant_count};
        *BUMP_APPEND(&builder->scratch, builder->constants, builder->constant_count) = value;
        lookup_add(&builder->constant_operands, &builder->scratch, lookup_number_key(&value),
                   operand);
    }
    return *operand;
}

// Parameters are padded to whole words, which lets a call copy them quickly.
Slot builder_slot(Builder *builder, const Declaration *declaration) {
    Code *code = &builder->code;
    uint64_t padding = declaration->space == SPACE_PARAM ? sizeof(uint64_t) : 1;
    Slot slot = {(uint32_t)align_up(builder->local_bytes, declaration->alignment),
                 (uint32_t)declaration->size};
    builder->local_bytes = slot.offset + (uint32_t)align_up(slot.size, padding);
    if (code->local_bytes < builder->local_bytes) {
        code->local_bytes = builder->local_bytes;
    }
    if (code->local_alignment < declaration->alignment) {
        code->local_alignment = (uint32_t)declaration->alignment;
    }
    return slot;
}

void builder_emit(Builder *builder, const Instruction *op) {
    *BUMP_APPEND(&builder->scratch, builder->instructions, builder->instruction_count) = *op;
}
