// A launch is probed if its kernel has a twin that fits it, and inferred otherwise.
#include "inject/observe/observe.h"

#include "inject/check/exchanges.h"
#include "inject/controls/selection.h"
#include "inject/graphs/notes.h"
#include "inject/program/inferred.h"
#include "inject/program/narrowing.h"
#include "inject/program/scalars.h"
#include "inject/session.h"

static void open_check(Launch *launch) {
    launch->is_open = queued_op_may_write_floats(&launch->check.prepared.op);
    if (launch->is_open) {
        session_watch_exit();
        check_begin(&launch->check);
    } else {
        observe_opaque_launch(launch->kernel, launch->arguments);
    }
}

static bool recall(Launch *launch, OpKey *key) {
    return check_recall(&launch->check, key, launch->request.return_slot) &&
           scalars_read(&launch->check.prepared.op.scalars, launch->kernel, launch->arguments);
}

static void prepare(Launch *launch, const OpKey *key) {
    launch->op.return_slot = launch->request.return_slot;
    check_prepare(&launch->check, &launch->op, key);
}

static void begin_inferred(Launch *launch, const char *fallback, bool is_in_doubt) {
    const Check *check = &launch->check;
    uint64_t threads = launch->request.shape.blocks * launch->request.shape.threads;
    OpKey key;
    kernel_key_init(&key, launch->kernel, launch->arguments);
    const uint64_t rest[] = {(uintptr_t)fallback, is_in_doubt, threads, narrowing_revision()};
    op_key_add_bytes(&key, rest, sizeof rest);
    if (!recall(launch, &key) ||
        !narrowing_repeat(&check->prepared.op.narrowed, launch->kernel, launch->arguments)) {
        CUdevice device = check->stream.context ? check->stream.context->device : 0;
        infer_op(&launch->op, launch->kernel, launch->arguments, device);
        narrow_op(&launch->op, launch->kernel, launch->arguments, threads);
        probed_op_fall_back(&launch->op, fallback, is_in_doubt);
        prepare(launch, &key);
    }
    open_check(launch);
}

static void begin_probed(Launch *launch, StandIn stand_in) {
    OpKey key;
    kernel_key_init(&key, launch->kernel, launch->arguments);
    op_key_add_word(&key, (uintptr_t)stand_in.recipe);
    for (size_t i = 0; i < stand_in.recipe->twin.variables.count; i++) {
        op_key_add_word(&key, stand_in.variables[i]);
    }
    if (!recall(launch, &key)) {
        probed_op(&launch->op, &launch->twin_arguments, launch->kernel, stand_in.recipe);
        prepare(launch, &key);
    }
    open_check(launch);
}

static void request_plain_twin(Launch *launch) {
    launch->check.prepared.op.is_detailed = false;
    *launch->request.function = launch->plain_twin.function;
    *launch->request.shared_bytes = launch->plain_twin.shared_bytes;
}

static void request_twin(Launch *launch) {
    Check *check = &launch->check;
    bool wants_detail =
        check->is_counted && (journal_wants_detail(check->id) || check->prepared.op.dump);
    CUfunction detailed =
        wants_detail
            ? twins_find_detailed(check->stream.context, launch->function, launch->request.shape)
            : NULL;
    if (detailed) {
        check->prepared.op.is_detailed = true;
        *launch->request.function = detailed;
    } else {
        request_plain_twin(launch);
    }
    *launch->request.each = launch->twin_arguments.each;
    *launch->request.extra = NULL;
}

static void begin_probed_if_possible(Launch *launch) {
    Check *check = &launch->check;
    StandIn stand_in = twins_find(check->stream.context, launch->function, launch->request.shape);
    const char *refusal = stand_in.refusal
                              ? stand_in.refusal
                              : twin_arguments_set(&launch->twin_arguments, launch->kernel,
                                                   launch->arguments, stand_in);
    if (refusal) {
        begin_inferred(launch, refusal, stand_in.is_in_doubt);
        return;
    }
    begin_probed(launch, stand_in);
    if (launch->is_open && check->pending) {
        check_aim_probe(check, &launch->twin_arguments.probe);
        launch->plain_twin = stand_in;
        request_twin(launch);
    }
}

void observe_launch_begin(Launch *launch, LaunchRequest request, CUstream stream) {
    observe_queueing(stream);
    launch->check.stream = stream_identify(stream);
    launch->function = *request.function;
    launch->graph = NULL;
    if (launch->check.stream.capturing) {
        launch->is_open = true;
        return;
    }
    launch->no_extra = NULL;
    request.extra = request.extra ? request.extra : &launch->no_extra;
    launch->request = request;
    launch->arguments = (Arguments){*request.each, *request.extra};
    launch->kernel = kernels_find(launch->function);
    if (exchanges_own_kernel(launch->kernel->name)) {
        return;
    }
    // Both ways of passing arguments at once is an error, which the driver should get to see.
    bool may_probe = twins_are_enabled() && !launch->check.stream.unusable &&
                     !(launch->arguments.each && launch->arguments.extra) &&
                     !selection_rules_out(launch->kernel->name);
    if (may_probe) {
        begin_probed_if_possible(launch);
    } else {
        begin_inferred(launch, NULL, false);
    }
}

void observe_graph_launch_begin(Launch *launch, CUgraphExec *graph, CUstream stream) {
    observe_mark(stream); // the graph may hold copies to the host, events and host functions
    session_watch_exit();
    launch->check.stream = stream_identify(stream);
    launch->is_open = !launch->check.stream.capturing;
    launch->graph = graph;
    launch->executable =
        launch->is_open ? executables_begin_launch(graph, &launch->check.stream) : NULL;
}

static void end_graph_launch(Launch *launch, bool ran) {
    const Stream *stream = &launch->check.stream;
    bool is_counted = launch->executable && executables_end_launch(launch->executable, stream, ran);
    if (ran && !is_counted) {
        observe_unchecked("cuGraphLaunch", "firstnan could not read its graph", stream->handle);
    }
}

bool observe_launch_refused(Launch *launch) {
    if (!launch->is_open || launch->check.stream.capturing) {
        return false;
    }
    if (launch->graph) {
        return launch->executable && executables_launch_refused(launch->executable, launch->graph);
    }
    if (*launch->request.function == launch->function) {
        return false;
    }
    if (launch->check.prepared.op.is_detailed) {
        request_plain_twin(launch);
        return true;
    }
    check_end(&launch->check, false);
    *launch->request.function = launch->function;
    *launch->request.shared_bytes = launch->request.shape.shared_bytes;
    *launch->request.each = launch->arguments.each;
    *launch->request.extra = launch->arguments.extra;
    begin_inferred(launch, TWIN_DOES_NOT_FIT, true);
    return true;
}

// Captured work does not run. It is counted and checked when its graph is launched.
void observe_launch_end(Launch *launch, bool ran) {
    if (!launch->is_open) {
        return;
    }
    if (launch->graph) {
        end_graph_launch(launch, ran);
    } else if (!launch->check.stream.capturing) {
        check_end(&launch->check, ran);
    } else if (ran && !exchanges_own_kernel(kernels_find(launch->function)->name)) {
        notes_add_captured_node(launch->check.stream.handle, launch->function);
        observe_kernel_in_graph(launch->function);
    }
}
