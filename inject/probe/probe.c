#include "inject/probe/probe.h"

#include <string.h>

#include "inject/probe/results.h"
#include "inject/program/allocations.h"
#include "inject/program/kernels.h"
#include "inject/queue/streams.h"
#include "inject/system/driver.h"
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

static uint64_t pointer_in(const Kernel *kernel, const TwinLaunch *twin, size_t index,
                           size_t offset) {
    uint64_t address = 0;
    if (index < kernel->params.count &&
        offset + sizeof address <= kernel->params.items[index].size) {
        memcpy(&address, (const char *)twin->arguments[index] + offset, sizeof address);
    }
    return address;
}

// A probe does not say how far an operand reaches, so it runs to the end of its allocation. One
// whose base the host cannot know starts at 0, and so covers all of memory.
static void set_tensor(Tensor *tensor, const char *name, const TwinOperand *operand,
                       const Kernel *kernel, const TwinLaunch *twin) {
    uint64_t address = 0;
    if (operand->base == BASE_PARAM) {
        address = pointer_in(kernel, twin, operand->index, operand->offset);
    } else if (operand->base == BASE_VARIABLE) {
        address = twin->probe.variables[operand->index];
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
static void add_candidates(Op *op, const Kernel *kernel, const TwinLaunch *twin) {
    for (size_t i = 0; i < kernel->params.count && op->candidate_count < OP_MAX_OPERANDS; i++) {
        const Param *param = &kernel->params.items[i];
        uint64_t address = pointer_in(kernel, twin, i, 0);
        Allocation allocation;
        if ((param->type.writable || kernel->unknown) && allocations_find(address, &allocation)) {
            op->candidates[op->candidate_count++] =
                (Operand){.name = param->name, .extent = {address, allocation.extent.end}};
        }
    }
}

static bool allows(CUfunction function, CUfunction_attribute limit, unsigned wanted) {
    int most;
    return driver.FuncGetAttribute(&most, limit, function) == CUDA_SUCCESS &&
           wanted <= (unsigned)most;
}

// An ordinary launch is simply tried. A node that its twin does not fit would fail its whole graph.
static bool may_fit(const TwinChoice *choice, const KernelLaunch *launch) {
    CUfunction twin = choice->function;
    return !launch->is_in_graph ||
           (allows(twin, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, launch->shape.threads) &&
            allows(twin, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, choice->shared_bytes));
}

// Gives the reason if that cannot be done.
static const char *pass_arguments(TwinLaunch *twin, const KernelLaunch *launch) {
    const Kernel *kernel = launch->kernel;
    if (kernel->params.count > TWIN_MAX_PARAMS) {
        return "it has more than 128 parameters";
    }
    for (size_t i = 0, count = kernel->params.count; i < count; i++) {
        if (!(twin->arguments[i] = (void *)kernel_argument(kernel, launch->arguments, i))) {
            return "its arguments could not be read";
        }
    }
    twin->arguments[kernel->params.count] = &twin->probe;
    twin->probe.desk = twin->choice.desk;
    for (size_t i = 0; i < twin->choice.recipe->twin.variables.count; i++) {
        twin->probe.variables[i] = twin->choice.variables[i];
    }
    return NULL;
}

static void take_plain_twin(TwinLaunch *twin) {
    twin->function = twin->choice.function;
    twin->shared_bytes = twin->choice.shared_bytes;
}

bool probe_accept(TwinLaunch *twin, const KernelLaunch *launch, Context *context, const char *ban) {
    TwinChoice *choice = &twin->choice;
    *choice = twins_find(context, launch->handle, launch->shape);
    if (choice->function && (ban || !may_fit(choice, launch))) {
        *choice = (TwinChoice){.refusal = ban ? ban : TWIN_DOES_NOT_FIT, .is_in_doubt = true};
    }
    choice->refusal = choice->refusal ? choice->refusal : pass_arguments(twin, launch);
    take_plain_twin(twin);
    return !choice->refusal;
}

void probe_add_to_key(OpKey *key, const TwinLaunch *twin) {
    op_key_add_word(key, (uintptr_t)twin->choice.recipe);
    for (size_t i = 0; i < twin->choice.recipe->twin.variables.count; i++) {
        op_key_add_word(key, twin->choice.variables[i]);
    }
}

void probe_describe(Op *op, MethodData *data, const TwinLaunch *twin, const Kernel *kernel) {
    const Recipe *recipe = twin->choice.recipe;
    const Twin *code = &recipe->twin;
    *(ProbeData *)data = (ProbeData){.twin = code};
    op_init(op, kernel->name);
    log_once(kernel->name, code->ptx ? "is probed" : "stores no floats", "");
    op->input_count = code->inputs.count + code->integers.count;
    op->output_count = code->outputs.count;
    bool has_unknown_output = false;
    for (size_t i = 0; i < op->input_count; i++) {
        set_tensor(&op->inputs[i], recipe->input_names[i], twin_input(code, i), kernel, twin);
    }
    for (size_t i = 0; i < op->output_count; i++) {
        const TwinOperand *output = &code->outputs.items[i];
        set_tensor(&op->outputs[i], recipe->output_names[i], output, kernel, twin);
        op->outputs[i].is_read = output->is_atomic;
        has_unknown_output |= output->base == BASE_UNKNOWN;
    }
    if (has_unknown_output) {
        add_candidates(op, kernel, twin);
    }
    scalars_add(op, kernel, (Arguments){.each = (void **)twin->arguments});
}

// A kernel that seems to write only integers is no op, unless its code has shown otherwise. What
// kept it from a probe comes before what inference lacks, since that is what a user can mend.
void probe_explain_refusal(Op *op, const TwinChoice *choice) {
    const char *refusal = choice->refusal;
    op->fallback = refusal;
    if (!refusal) {
        return;
    }
    log_once(op->name, "is not probed: ", refusal);
    if (op->unchecked) {
        op->unchecked = interned_format("%s. Without a probe, %s", refusal, op->unchecked);
    } else if (choice->is_in_doubt &&
               (op->output_count == 0 || strcmp(refusal, TWIN_HIDDEN_FLOATS) == 0)) {
        op_mark_unchecked(op, refusal);
    }
}

void probe_aim(TwinLaunch *twin, const KernelLaunch *launch, Check *check) {
    const Lane *lane = check->lane;
    twin->probe.tally = lane->batch.tallies + lane->unflushed * sizeof(ProbeTally);
    twin->probe.details = lane->batch.details + lane->details_used * sizeof(ProbeDetail);
    pending_aim_alarm(check->pending, &twin->probe);
    bool wants_detail =
        check->is_counted && (recorder_wants_detail(check->id) || check->prepared.op.dump);
    CUfunction detailed =
        wants_detail ? twins_find_detailed(check->stream.context, launch->handle, launch->shape)
                     : NULL;
    if (detailed) {
        probe_data(&check->prepared.op)->is_detailed = true;
        twin->function = detailed;
        twin->shared_bytes = launch->shape.shared_bytes;
    }
}

bool probe_try_plain_twin(TwinLaunch *twin, Check *check) {
    ProbeData *data = probe_data(&check->prepared.op);
    bool was_detailed = data->is_detailed;
    data->is_detailed = false;
    take_plain_twin(twin);
    return was_detailed;
}

// No other thread can reach a per-thread stream to flush it, and calls that share a record must
// reach it one at a time, so neither is left in a batch.
static void after(Check *check, const CallId *id, bool ran) {
    if (!ran) {
        pending_cancel(check->pending);
        return;
    }
    Lane *lane = check->lane;
    const QueuedOp *op = &check->prepared.op;
    const ProbeData *data = probe_data(op);
    bool is_shared = pending_submit(check->pending, op, id, &lane->batch.targets[lane->unflushed]);
    unsigned details = data->is_detailed ? data->twin->detail_count : 0;
    lane->batch.detail_spans[lane->unflushed++] = (DetailSpan){lane->details_used, details};
    lane->details_used += details;
    if (is_shared || check->stream.handle == CU_STREAM_PER_THREAD ||
        lane->details_used + PROBE_MAX_DETAILS > FLUSH_DETAILS) {
        flush_lane(check->stream.context, lane);
    }
}

static bool can_share(const QueuedOp *op, const QueuedOp *later) {
    return probe_data(op)->twin == probe_data(later)->twin;
}

static bool has_news(const QueuedOp *op, const Record *record) {
    return record->probe.loaded != 0 || probe_data(op)->is_detailed;
}

const CheckMethod probe_method = {.id = METHOD_PROBE,
                                  .after = after,
                                  .can_share = can_share,
                                  .has_news = has_news,
                                  .magnitude = probe_magnitude,
                                  .read_output = probe_read_output,
                                  .read_inputs = probe_read_inputs,
                                  .read_alarm = probe_read_alarm};
