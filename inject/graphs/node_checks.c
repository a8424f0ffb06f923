#include "inject/graphs/node_checks.h"

#include "inject/check/scan_inputs.h"
#include "inject/controls/selection.h"
#include "inject/probes/probed_op.h"
#include "inject/program/inferred.h"
#include "inject/system/driver.h"

// Most graphs are one chain, so the first branch gets most of the memory.
enum {
    WIDE_PLACE_MAP_BYTES = 128 << 10,
    NARROW_PLACE_MAP_BYTES = 16 << 10
};

static bool set_stage(Outfitter *outfitter, NodeOp *op, size_t bytes) {
    void *on_host = NULL;
    op->source.stage = arena_take_pinned(outfitter->arena, bytes, &on_host);
    op->stage = (Stage){on_host, pending_new_token()};
    return op->source.stage != 0;
}

// Twins are known by the handles that the program got, and the driver may tell another.
static CUfunction handle_of(const CUDA_KERNEL_NODE_PARAMS_v2 *params, const Note *note) {
    CUfunction told = params->func ? params->func : (CUfunction)params->kern;
    CUfunction given = note->kernel ? note->kernel : (CUfunction)params->kern;
    CUfunction function;
    return given && given != told && !driver.KernelGetFunction(&function, (CUkernel)given) &&
                   function == told
               ? given
               : told;
}

static bool allows(CUfunction function, CUfunction_attribute limit, unsigned wanted) {
    int most;
    return driver.FuncGetAttribute(&most, limit, function) == CUDA_SUCCESS &&
           wanted <= (unsigned)most;
}

// A launch that its twin does not fit would fail the whole graph.
static StandIn find_twin(const Outfitter *outfitter, const CUDA_KERNEL_NODE_PARAMS_v2 *params,
                         const Note *note) {
    LaunchShape shape = {(uint64_t)params->gridDimX * params->gridDimY * params->gridDimZ,
                         params->blockDimX * params->blockDimY * params->blockDimZ,
                         params->sharedMemBytes};
    StandIn stand_in = twins_find(outfitter->context, handle_of(params, note), shape);
    if (stand_in.function && outfitter->twin_refusal) {
        return (StandIn){.refusal = outfitter->twin_refusal, .is_in_doubt = true};
    }
    if (stand_in.function &&
        !(allows(stand_in.function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, shape.threads) &&
          allows(stand_in.function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 stand_in.shared_bytes))) {
        return (StandIn){.refusal = TWIN_DOES_NOT_FIT, .is_in_doubt = true};
    }
    return stand_in;
}

static CUresult put_twin(Outfitter *outfitter, NodeOp *op, CUgraphNode node,
                         CUDA_KERNEL_NODE_PARAMS_v2 params, TwinArguments *arguments) {
    ProbeArgument *probe = &arguments->probe;
    probe->tally = op->source.tally = arena_take_device(outfitter->arena, sizeof(ProbeTally));
    if (!probe->tally || !set_stage(outfitter, op, sizeof(uint64_t))) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    probe->alarm = op->source.stage;
    probe->token = op->stage.token;
    params.kernelParams = arguments->each;
    params.extra = NULL;
    params.kern = NULL;
    params.ctx = NULL;
    return driver.GraphKernelNodeSetParams(node, &params);
}

// The arguments are read from the model's node, since those of `node` end when it is changed.
CUresult node_check_kernel(Outfitter *outfitter, NodeOp *op, const ModelNode *kernel,
                           CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS_v2 params = {0};
    CUresult status = driver.GraphKernelNodeGetParams(kernel->own, &params);
    if (status != CUDA_SUCCESS) {
        return status;
    }
    CUcontext context = params.ctx ? params.ctx : kernel->note.context;
    if (context && context != outfitter->context->handle) {
        op_mark_unchecked(&op->op, OTHER_CONTEXT);
        return CUDA_SUCCESS;
    }
    Arguments arguments = {params.kernelParams, params.extra};
    StandIn stand_in = {0};
    if (twins_are_enabled() && !selection_rules_out(kernel->kernel->name)) {
        TwinArguments twin_arguments;
        stand_in = find_twin(outfitter, &params, &kernel->note);
        if (!stand_in.refusal && !(stand_in.refusal = twin_arguments_set(
                                       &twin_arguments, kernel->kernel, arguments, stand_in))) {
            probed_op(&op->op, &twin_arguments, kernel->kernel, stand_in.recipe);
            params.func = stand_in.function;
            params.sharedMemBytes = stand_in.shared_bytes;
            return op->op.output_count > 0 ? put_twin(outfitter, op, node, params, &twin_arguments)
                                           : CUDA_SUCCESS;
        }
    }
    infer_op(&op->op, kernel->kernel, arguments, outfitter->context->device);
    probed_op_fall_back(&op->op, stand_in.refusal, stand_in.is_in_doubt);
    return CUDA_SUCCESS;
}

static bool furnish(Outfitter *outfitter, Branch *branch, bool needs_place_map) {
    if (!branch->workspace) {
        branch->workspace = arena_take_device(outfitter->arena, sizeof(ScanWorkspace));
    }
    if (needs_place_map && !branch->place_map) {
        size_t bytes = outfitter->has_place_map ? NARROW_PLACE_MAP_BYTES : WIDE_PLACE_MAP_BYTES;
        outfitter->has_place_map = true;
        branch->place_map = arena_take_device(outfitter->arena, bytes);
        branch->place_map_words = bytes / sizeof(uint32_t);
    }
    return branch->workspace && (branch->place_map || !needs_place_map);
}

CUresult node_check_plan_scan(Outfitter *outfitter, NodeOp *op, Branch *branch, ScanPlan *plan) {
    const Context *context = outfitter->context;
    CUdeviceptr bad_calls = arena_take_device(outfitter->arena, sizeof(uint64_t));
    if (!bad_calls || !furnish(outfitter, branch, op->op.method == METHOD_INFERRED) ||
        !set_stage(outfitter, op, sizeof(Record))) {
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    scan_plan(plan, op->op.outputs, op->op.output_count, context->multiprocessors);
    scan_plan_inputs(plan, &op->op, context->device);
    if (op->op.method == METHOD_INFERRED) {
        scan_plan_places(plan, branch->place_map_words);
    }
    plan->launch.bad_calls = bad_calls;
    plan->launch.workspace = branch->workspace;
    plan->launch.place_map = branch->place_map;
    plan->launch.target = (RecordTarget){.record = op->source.stage,
                                         .sequence = op->stage.token,
                                         .output_count = op->op.output_count};
    return CUDA_SUCCESS;
}
