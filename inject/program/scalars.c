#include "inject/program/scalars.h"

#include <string.h>

#include "reports/float_format.h"

// A vector type such as float4 or dim3 is larger than its scalar.
static bool is_scalar(const Param *param) {
    const ParamType *type = &param->type;
    return type->kind == PARAM_FLOAT
               ? param->size == format_scalar_bytes(type->format)
               : type->kind == PARAM_VALUE && 8 * param->size == type->integer.bits;
}

static void add_scalar(Op *op, const Param *param, const void *bytes) {
    const ParamType *type = &param->type;
    uint64_t bits = 0;
    memcpy(&bits, bytes, param->size);
    if (type->kind == PARAM_FLOAT) {
        op_add_number(op, param->name, format_decode(type->format, bits));
    } else if (!type->integer.is_unsigned) {
        uint64_t sign = UINT64_C(1) << (type->integer.bits - 1);
        op_add_integer(op, param->name, (int64_t)((bits ^ sign) - sign));
    } else if (bits <= INT64_MAX) {
        op_add_integer(op, param->name, (int64_t)bits);
    } else {
        op_add_number(op, param->name, (double)bits);
    }
}

void scalars_add(Op *op, const Kernel *kernel, Arguments arguments) {
    for (size_t i = 0; !kernel->unknown && i < kernel->params.count; i++) {
        const Param *param = &kernel->params.items[i];
        const void *bytes = is_scalar(param) ? kernel_argument(kernel, arguments, i) : NULL;
        if (bytes) {
            add_scalar(op, param, bytes);
        }
    }
}
