// A function while it is being lowered: the names in scope, and the code made so far.
#ifndef FIRSTNAN_SIM_PTX_BUILDER_H
#define FIRSTNAN_SIM_PTX_BUILDER_H

#include "tests/sim/ptx/machine/code.h"
#include "tests/sim/ptx/syntax/statement.h"

typedef enum {
    BOUND_NOTHING,
    BOUND_REGISTER,     // `number` is the virtual register
    BOUND_SLOT,         // a local variable, or a call's parameter
    BOUND_KERNEL_PARAM, // also at `slot`
    BOUND_SYMBOL,
    BOUND_LABEL, // `number` is the instruction
    BOUND_JUMP_TABLE
} BindingKind;

typedef struct {
    BindingKind kind;
    Type type;
    uint32_t number;
    uint32_t count; // of registers in a range, or of labels in a table
    Slot slot;
    const Symbol *symbol;
    Text *labels;
} Binding;

typedef struct Scope {
    struct Scope *outer;
    Lookup *names;
    Lookup *ranges; // by the `%r` of `%r<9>`
    uint32_t outer_local_bytes;
} Scope;

// A use of a label, which may not have been seen yet.
typedef struct {
    const Scope *scope;
    Text label;
    unsigned line;
    uint32_t *target;
} Reference;

typedef struct {
    const PtxKernel *kernel;
    const Function *function;
    Failure *failure;
    BumpAllocator scratch;
    BumpAllocator *kept; // for what the code will point to
    Scope *scope;
    Instruction *instructions;
    size_t instruction_count;
    uint64_t *constants;
    size_t constant_count;
    Lookup *constant_operands;
    Reference *references;
    size_t reference_count;
    uint32_t register_count;
    Operand carry;
    uint32_t local_bytes; // of the scopes that are open
    Code code;
} Builder;

void builder_open_scope(Builder *builder);
void builder_close_scope(Builder *builder);

// False when the scope already has the name.
bool builder_bind(Builder *builder, Text name, Binding binding);

// Looks outward from `scope`, and then in the module.
Binding builder_find(const Builder *builder, const Scope *scope, Text name);

// The first of `count` new virtual registers.
Operand builder_registers(Builder *builder, uint32_t count);
Operand builder_constant(Builder *builder, uint64_t value);
Slot builder_slot(Builder *builder, const Declaration *declaration);
void builder_emit(Builder *builder, const Instruction *op);

#endif
