#include "inject/program/inferred.h"

#include <string.h>

#include "inject/program/allocations.h"

enum {
    MAX_POINTERS = 64
};

typedef struct {
    const Param *param;
    uint64_t address;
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
            pointers->items[pointers->count++] = (Pointer){param, read_address(bytes)};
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

static void add_operand(Op *op, const Pointers *pointers, const Pointer *pointer, CUdevice device) {
    const ParamType *type = &pointer->param->type;
    Allocation allocation;
    // A pointer just past an allocation marks the end of a range, and gives an empty region.
    if (!allocations_find(pointer->address, &allocation) &&
        !allocations_find(pointer->address - 1, &allocation)) {
        if (type->writable) {
            op_mark_unchecked(op, "an output lies in no allocation that firstnan saw");
        }
        return;
    }
    uint64_t bytes =
        region_end(pointers, pointer->address, allocation.extent.end) - pointer->address;
    Tensor tensor = tensor_vector(pointer->param->name, type->format, pointer->address,
                                  bytes / format_element_bytes(type->format));
    if (!type->writable) {
        op_add_input(op, tensor);
    } else if (!(allocation.devices & device_bit(device))) {
        op_mark_unchecked(op, "an output lies in another device's memory");
    } else if (owns_region(op, pointers, pointer)) {
        op_add_output(op, tensor);
    }
}

void infer_op(Op *op, const Kernel *kernel, Arguments arguments, CUdevice device) {
    op_init(op, kernel->name, METHOD_INFERRED);
    if (kernel->unknown) {
        op_mark_unchecked(op, kernel->unknown);
        return;
    }
    Pointers pointers;
    gather_pointers(op, kernel, arguments, &pointers);
    for (size_t i = 0; i < pointers.count; i++) {
        const ParamType *type = &pointers.items[i].param->type;
        if (type->kind == PARAM_FLOAT_POINTER) {
            add_operand(op, &pointers, &pointers.items[i], device);
        } else if (type->kind == PARAM_OPAQUE_POINTER && type->writable) {
            op_mark_unchecked(op,
                              "it gets a writable pointer to void, char, int4, a struct or more "
                              "pointers, whose format is unknown");
        }
    }
}
