// A kernel gets room for just the shared variables that it and the functions it names use.
#include "tests/sim/ptx/module/layout.h"

enum {
    DYNAMIC_SHARED_ALIGNMENT = 16
};

static void lay_out_params(PtxKernel *kernel, BumpAllocator *allocator) {
    const Function *function = &kernel->entry->function;
    PtxParam *params = BUMP_NEW(allocator, PtxParam, function->param_count);
    size_t end = 0;
    for (size_t i = 0; i < function->param_count; i++) {
        const Declaration *param = &function->params[i];
        params[i] = (PtxParam){align_up(end, param->alignment), param->size};
        end = params[i].offset + params[i].size;
    }
    kernel->info.params = params;
    kernel->info.param_count = function->param_count;
    kernel->info.param_bytes = end;
}

// `reached_by` holds, for each symbol, the last entry that was found to lead to it.
static void find_reached(PtxKernel *kernel, const Symbol **reached_by) {
    PtxModule *module = kernel->module;
    *BUMP_APPEND(&module->allocator, kernel->reached, kernel->reached_count) = kernel->entry->index;
    for (size_t i = 0; i < kernel->reached_count; i++) {
        const Symbol *user = module->symbols[kernel->reached[i]];
        for (size_t j = 0; j < user->use_count; j++) {
            size_t used = user->uses[j];
            if (reached_by[used] != kernel->entry && !module->symbols[used]->function.is_kernel) {
                reached_by[used] = kernel->entry;
                *BUMP_APPEND(&module->allocator, kernel->reached, kernel->reached_count) = used;
            }
        }
    }
}

static bool is_dynamic_shared(const Declaration *variable) {
    return variable->space == SPACE_SHARED && variable->size == 0;
}

// Like ptxas, pad every kernel for the module's dynamic arrays, whether it uses them or not.
static size_t static_shared_unit(const PtxModule *module) {
    size_t unit = 1;
    for (size_t i = 0; i < module->symbol_count; i++) {
        const Declaration *variable = &module->symbols[i]->declaration;
        if (is_dynamic_shared(variable)) {
            unit = align_up(align_up(unit, DYNAMIC_SHARED_ALIGNMENT), variable->alignment);
        }
    }
    return unit;
}

static void lay_out_shared(PtxKernel *kernel, size_t unit, BumpAllocator *allocator) {
    size_t end = 0;
    for (size_t i = 0; i < kernel->reached_count; i++) {
        uint64_t index = kernel->reached[i];
        const Declaration *variable = &kernel->module->symbols[index]->declaration;
        if (variable->space == SPACE_SHARED && !is_dynamic_shared(variable)) {
            uint64_t *offset = BUMP_NEW(allocator, uint64_t, 1);
            *offset = align_up(end, variable->alignment);
            end = *offset + variable->size;
            lookup_add(&kernel->shared_addresses, allocator, lookup_number_key(&index), offset);
        }
    }
    kernel->info.static_shared_bytes = align_up(end, unit);
}

void layout_kernels(PtxModule *module) {
    BumpAllocator *allocator = &module->allocator;
    const Symbol **reached_by = BUMP_NEW(allocator, const Symbol *, module->symbol_count);
    size_t shared_unit = static_shared_unit(module);
    for (size_t i = 0; i < module->symbol_count; i++) {
        const Symbol *entry = module->symbols[i];
        if (!entry->function.is_kernel || !entry->is_defined) {
            continue;
        }
        Text name = entry->declaration.name;
        PtxKernel *kernel = BUMP_APPEND(allocator, module->kernels, module->kernel_count);
        kernel->module = module;
        kernel->entry = entry;
        kernel->info.name =
            memcpy(bump_allocate(allocator, name.length + 1), name.start, name.length);
        kernel->info.max_threads = entry->function.max_threads;
        lay_out_params(kernel, allocator);
        find_reached(kernel, reached_by);
        lay_out_shared(kernel, shared_unit, allocator);
    }
}

bool layout_shared_address(const PtxKernel *kernel, const Symbol *variable, uint64_t *address) {
    if (is_dynamic_shared(&variable->declaration)) {
        *address = SHARED_BASE + kernel->info.static_shared_bytes;
        return true;
    }
    uint64_t index = variable->index;
    const uint64_t *offset = lookup_find(kernel->shared_addresses, lookup_number_key(&index));
    *address = offset ? SHARED_BASE + *offset : 0;
    return offset != NULL;
}
