#include "inject/program/scalars.h"

#include "reports/model/float_format.h"

_Static_assert((int)KERNEL_MAX_SCALARS == OP_MAX_ARGUMENTS, "an op has room for them");

bool scalars_read(ScalarWords *scalars, const Kernel *kernel, Arguments arguments) {
    for (size_t i = 0, count = kernel->scalar_count; i < count; i++) {
        size_t index = kernel->scalars[i];
        const void *bytes = kernel_argument(kernel, arguments, index);
        if (!bytes) {
            return false;
        }
        scalars->words[i] = argument_word(bytes, kernel->params.items[index].size);
    }
    return true;
}

void scalars_add(Op *op, const Kernel *kernel, Arguments arguments) {
    op->kernel = scalars_read(&op->scalars, kernel, arguments) ? kernel : NULL;
}

static OpArgument decode(const Param *param, uint64_t bits) {
    const ParamType *type = &param->type;
    OpArgument argument = {.name = param->name};
    if (type->kind == PARAM_FLOAT) {
        argument.number = format_decode(type->format, bits);
    } else if (type->integer.is_unsigned) {
        argument.number = (double)bits;
        argument.is_integer = bits <= INT64_MAX;
    } else {
        uint64_t sign = UINT64_C(1) << (type->integer.bits - 1);
        argument.number = (double)(int64_t)((bits ^ sign) - sign);
        argument.is_integer = true;
    }
    return argument;
}

size_t scalars_decode(OpArgument *decoded, const Kernel *kernel, const ScalarWords *scalars) {
    for (size_t i = 0; i < kernel->scalar_count; i++) {
        decoded[i] = decode(&kernel->params.items[kernel->scalars[i]], scalars->words[i]);
    }
    return kernel->scalar_count;
}
