// Runs the stages of lowering, and keeps the result in the module.
#include "tests/sim/ptx/lower/lower.h"

#include "tests/sim/ptx/lower/body.h"
#include "tests/sim/ptx/lower/registers.h"

static void build(void *argument) {
    Builder *builder = argument;
    body_parse(builder);
    Graph graph = graph_build(builder);
    graph_rank(builder, &graph);
    registers_allocate(builder, &graph);
}

static const Code *keep(Builder *builder) {
    Row *constants = BUMP_NEW(builder->kept, Row, builder->constant_count);
    for (size_t i = 0; i < builder->constant_count; i++) {
        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            constants[i].lane[lane] = builder->constants[i];
        }
    }
    builder->code.constants = constants;
    builder->code.instructions = bump_copy(builder->kept, builder->instructions,
                                           builder->instruction_count * sizeof(Instruction));
    return bump_copy(builder->kept, &builder->code, sizeof(Code));
}

const Code *lower_function(const PtxKernel *kernel, const Symbol *function, Failure *failure) {
    const Code **slot = &kernel->code[function->index];
    const Code *code = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
    if (code) {
        return code;
    }
    PtxModule *module = kernel->module;
    Failure own; // so that the lock and the scratch are released first
    Builder builder = {.kernel = kernel,
                       .function = &function->function,
                       .failure = &own,
                       .kept = &module->allocator};
    pthread_mutex_lock(&module->lock);
    if (!*slot && failure_catch(&own, build, &builder) == PTX_OK) {
        __atomic_store_n(slot, keep(&builder), __ATOMIC_RELEASE);
    }
    code = *slot;
    pthread_mutex_unlock(&module->lock);
    bump_release(&builder.scratch);
    if (!code) {
        failure_raise(failure, PTX_UNSUPPORTED, "%s, in kernel %s", own.message.text,
                      kernel->info.name);
    }
    return code;
}

const Code *lower_kernel(const PtxKernel *kernel, Failure *failure) {
    PtxModule *module = kernel->module;
    pthread_mutex_lock(&module->lock);
    if (!kernel->code) {
        ((PtxKernel *)kernel)->code =
            BUMP_NEW(&module->allocator, const Code *, module->symbol_count);
    }
    pthread_mutex_unlock(&module->lock);
    for (size_t i = 0; i < kernel->reached_count; i++) {
        const Symbol *symbol = module->symbols[kernel->reached[i]];
        if (symbol->declaration.space == SPACE_CODE && symbol->is_defined) {
            lower_function(kernel, symbol, failure);
        }
    }
    return lower_function(kernel, kernel->entry, failure);
}
