#include "inject/inferred/regions.h"

#include <string.h>

#include "inject/inferred/arenas.h"
#include "inject/program/kernels.h"

enum {
    MAX_POINTERS = 64
};

typedef struct {
    const Param *param;
    uint64_t address;
    bool is_allocated;
    Allocation allocation;
} Pointer;

typedef struct {
    size_t count;
    Pointer items[MAX_POINTERS];
} Pointers;

static uint64_t read_address(const void *bytes) {
    uint64_t address;
    memcpy(&address, bytes, sizeof address);
    return address;
}

static bool hides_pointer(const Param *param, const char *bytes) {
    Allocation allocation;
    for (size_t at = 0; at + sizeof(uint64_t) <= param->size; at += sizeof(uint64_t)) {
        if (allocations_find(read_address(bytes + at), &allocation)) {
            return true;
        }
    }
    return false;
}

// A pointer just past an allocation marks the end of a range, and gives an empty region.
static void add_pointer(Pointers *pointers, const Param *param, uint64_t address) {
    Pointer *pointer = &pointers->items[pointers->count++];
    *pointer = (Pointer){.param = param, .address = address};
    pointer->is_allocated = allocations_find(address, &pointer->allocation);
    if (pointer->is_allocated) {
        arenas_note(address, &pointer->allocation);
    } else {
        pointer->is_allocated = allocations_find(address - 1, &pointer->allocation);
    }
}

static void gather_pointers(Op *op, const Kernel *kernel, Arguments arguments, Pointers *pointers) {
    bool can_write = false;
    pointers->count = 0;
    for (size_t i = 0; i < kernel->params.count; i++) {
        const Param *param = &kernel->params.items[i];
        const void *bytes = kernel_argument(kernel, arguments, i);
        can_write |= param->type.writable;
        if (!bytes) {
            op_mark_unchecked(op, "its arguments could not be read");
        } else if (param->type.kind == PARAM_VALUE) {
            if (hides_pointer(param, bytes)) {
                op_mark_unchecked(op, "a struct or integer argument holds a device pointer, "
                                      "whose format is unknown");
            }
        } else if (pointers->count == MAX_POINTERS) {
            op_mark_unchecked(op, "it has more than 64 pointer arguments");
        } else if (param->type.kind != PARAM_FLOAT && read_address(bytes) != 0) {
            add_pointer(pointers, param, read_address(bytes));
        }
    }
    if (!can_write) {
        op_mark_unchecked(op,
                          "it has no writable pointer parameter, so where it writes is unknown");
    }
}

// A region ends where the launch's next writable pointer takes over. That keeps one tensor of an
// arena from being read in the format of another.
static uint64_t region_end(const Pointers *pointers, uint64_t address, uint64_t allocation_end) {
    uint64_t end = allocation_end;
    for (size_t i = 0; i < pointers->count; i++) {
        const Pointer *other = &pointers->items[i];
        if (other->param->type.writable && address < other->address && other->address < end) {
            end = other->address;
        }
    }
    return end;
}

// Whether this pointer is the one to scan, among the writable ones with its address.
static bool owns_region(Op *op, const Pointers *pointers, const Pointer *pointer) {
    for (const Pointer *other = pointers->items; other < pointers->items + pointers->count;
         other++) {
        const ParamType *type = &other->param->type;
        if (other == pointer || other->address != pointer->address || !type->writable) {
            continue;
        }
        if (type->kind != PARAM_FLOAT_POINTER || type->format != pointer->param->type.format) {
            op_mark_unchecked(op, "it gets one address as two types");
            return false;
        }
        if (other < pointer) {
            return false;
        }
    }
    return true;
}

static Tensor region_of(const Pointers *pointers, const Pointer *pointer) {
    const ParamType *type = &pointer->param->type;
    uint64_t end = region_end(pointers, pointer->address, pointer->allocation.extent.end);
    Tensor tensor = tensor_vector(pointer->param->name, type->format, pointer->address, 0);
    tensor.integer = type->integer;
    tensor.rows = tensor.leading = (end - pointer->address) / tensor_element_bytes(&tensor);
    return tensor;
}

static void add_output(Op *op, const Pointers *pointers, const Pointer *pointer, CUdevice device) {
    if (!pointer->is_allocated) {
        op_mark_unchecked(op, "an output lies in no allocation that firstnan saw");
    } else if (!(pointer->allocation.devices & device_bit(device))) {
        op_mark_unchecked(op, "an output lies in another device's memory");
    } else if (owns_region(op, pointers, pointer)) {
        Tensor output = region_of(pointers, pointer);
        output.is_read = true;
        op_add_output(op, output);
    }
}

static void add_input(Op *op, const Pointers *pointers, const Pointer *pointer) {
    if (!pointer->is_allocated) {
        op->has_unseen_inputs = true;
        return;
    }
    Tensor input = region_of(pointers, pointer);
    uint64_t own_rows =
        (arenas_next(input.address) - input.address - 1) / tensor_element_bytes(&input) + 1;
    input.own_rows = own_rows < input.rows ? own_rows : 0;
    op_add_input(op, input);
}

// An integer input is listed only for its range of values, which a single value of another tensor
// would falsify. So it must be a whole allocation.
static void add_integer_inputs(Op *op, const Pointers *pointers) {
    for (size_t i = 0; i < pointers->count && op->input_count < OP_MAX_OPERANDS; i++) {
        const Pointer *pointer = &pointers->items[i];
        const ParamType *type = &pointer->param->type;
        Extent whole = pointer->allocation.extent;
        if (type->integer.bits && !type->writable && pointer->is_allocated &&
            pointer->address == whole.begin && arenas_next(whole.begin) >= whole.end) {
            op_add_input(op, region_of(pointers, pointer));
        }
    }
}

void regions_describe(Op *op, const Kernel *kernel, Arguments arguments, CUdevice device) {
    op_init(op, kernel->name);
    if (kernel->unknown) {
        op_mark_unchecked(op, kernel->unknown);
        return;
    }
    Pointers pointers;
    gather_pointers(op, kernel, arguments, &pointers);
    for (size_t i = 0; i < pointers.count; i++) {
        const ParamType *type = &pointers.items[i].param->type;
        if (type->kind == PARAM_FLOAT_POINTER && type->writable) {
            add_output(op, &pointers, &pointers.items[i], device);
        } else if (type->kind == PARAM_FLOAT_POINTER) {
            add_input(op, &pointers, &pointers.items[i]);
        } else if (type->kind == PARAM_OPAQUE_POINTER && type->writable) {
            op_mark_unchecked(op,
                              "it gets a writable pointer to void, char, int4, a struct or more "
                              "pointers, whose format is unknown");
        } else if (type->kind == PARAM_OPAQUE_POINTER) {
            op->has_unseen_inputs = true;
        }
    }
    add_integer_inputs(op, &pointers);
    scalars_add(op, kernel, arguments);
}
