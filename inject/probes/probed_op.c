#include "inject/probes/probed_op.h"

#include <string.h>

#include "inject/program/allocations.h"
#include "inject/program/scalars.h"
#include "inject/system/interned.h"
#include "inject/system/log.h"

static void log_once(const char *kernel, const char *outcome, const char *detail) {
    const char *line = log_wants(LOG_LEVEL_INFO)
                           ? interned_format_once("kernel %s %s%s", kernel, outcome, detail)
                           : NULL;
    if (line) {
        log_line("%s", line);
    }
}

static uint64_t pointer_in(const Kernel *kernel, const TwinArguments *arguments, size_t index,
                           size_t offset) {
    uint64_t address = 0;
    if (index < kernel->params.count &&
        offset + sizeof address <= kernel->params.items[index].size) {
        memcpy(&address, (const char *)arguments->each[index] + offset, sizeof address);
    }
    return address;
}

// A probe does not say how far an operand reaches, so it runs to the end of its allocation. One
// whose base the host cannot know starts at 0, and so covers all of memory.
static void set_tensor(Tensor *tensor, const char *name, const TwinOperand *operand,
                       const Kernel *kernel, const TwinArguments *arguments) {
    uint64_t address = 0;
    if (operand->base == BASE_PARAM) {
        address = pointer_in(kernel, arguments, operand->index, operand->offset);
    } else if (operand->base == BASE_VARIABLE) {
        address = arguments->probe.variables[operand->index];
    }
    address = address < INT64_MAX ? address : 0;
    uint64_t end = allocations_end(address);
    unsigned bytes =
        operand->integer.bits ? operand->integer.bits / 8 : format_element_bytes(operand->format);
    *tensor =
        tensor_vector(name, operand->format, address, ((end ? end : INT64_MAX) - address) / bytes);
    tensor->integer = operand->integer;
}

// For a store that may go through any of several parameters, its address will tell which.
static void add_candidates(Op *op, const Kernel *kernel, const TwinArguments *arguments) {
    for (size_t i = 0; i < kernel->params.count && op->candidate_count < OP_MAX_OPERANDS; i++) {
        const Param *param = &kernel->params.items[i];
        uint64_t address = pointer_in(kernel, arguments, i, 0);
        Allocation allocation;
        if ((param->type.writable || kernel->unknown) && allocations_find(address, &allocation)) {
            op->candidates[op->candidate_count++] =
                (Operand){.name = param->name, .extent = {address, allocation.extent.end}};
        }
    }
}

const char *twin_arguments_set(TwinArguments *twin_arguments, const Kernel *kernel,
                               Arguments arguments, StandIn stand_in) {
    if (kernel->params.count > TWIN_MAX_PARAMS) {
        return "it has more than 128 parameters";
    }
    for (size_t i = 0, count = kernel->params.count; i < count; i++) {
        if (!(twin_arguments->each[i] = (void *)kernel_argument(kernel, arguments, i))) {
            return "its arguments could not be read";
        }
    }
    twin_arguments->each[kernel->params.count] = &twin_arguments->probe;
    twin_arguments->probe.desk = stand_in.desk;
    for (size_t i = 0; i < stand_in.recipe->twin.variables.count; i++) {
        twin_arguments->probe.variables[i] = stand_in.variables[i];
    }
    return NULL;
}

void probed_op(Op *op, TwinArguments *twin_arguments, const Kernel *kernel, const Recipe *recipe) {
    const Twin *twin = &recipe->twin;
    op_init(op, kernel->name, METHOD_PROBE);
    log_once(kernel->name, twin->ptx ? "is probed" : "stores no floats", "");
    op->twin = twin;
    op->input_count = twin->inputs.count + twin->integers.count;
    op->output_count = twin->outputs.count;
    bool has_unknown_output = false;
    for (size_t i = 0; i < op->input_count; i++) {
        set_tensor(&op->inputs[i], recipe->input_names[i], twin_input(twin, i), kernel,
                   twin_arguments);
    }
    for (size_t i = 0; i < op->output_count; i++) {
        const TwinOperand *output = &twin->outputs.items[i];
        set_tensor(&op->outputs[i], recipe->output_names[i], output, kernel, twin_arguments);
        has_unknown_output |= output->base == BASE_UNKNOWN;
    }
    if (has_unknown_output) {
        add_candidates(op, kernel, twin_arguments);
    }
    scalars_add(op, kernel, (Arguments){.each = twin_arguments->each});
}

// A kernel that seems to write only integers is no op, unless its code has shown otherwise. What
// kept it from a probe comes before what inference lacks, since that is what a user can mend.
void probed_op_fall_back(Op *op, const char *refusal, bool is_in_doubt) {
    op->fallback = refusal;
    if (!refusal) {
        return;
    }
    log_once(op->name, "is not probed: ", refusal);
    if (op->unchecked) {
        op->unchecked = interned_format("%s. Without a probe, %s", refusal, op->unchecked);
    } else if (is_in_doubt && (op->output_count == 0 || strcmp(refusal, TWIN_HIDDEN_FLOATS) == 0)) {
        op_mark_unchecked(op, refusal);
    }
}
