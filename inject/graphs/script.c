#include "inject/graphs/script.h"

#include <stdlib.h>

#include "inject/program/allocations.h"
#include "inject/queue/exchanges.h"
#include "inject/scan/scan.h"

typedef struct {
    Check check;
    Lane *lane; // NULL if none was to be had
    RelayLaunch batch;
    unsigned batched;
} Playing;

// 0 when memory runs out.
static unsigned next_number(Script *script, const char *name, const CallStack *stack) {
    size_t index = script->counts.count;
    bool is_known =
        call_sites_find(&script->sites, name, NULL, stack, &index) ||
        (LIST_APPEND(&script->counts) && call_sites_add(&script->sites, name, NULL, stack, index));
    return is_known ? ++script->counts.items[index] : 0;
}

bool script_skip_op(Script *script, const char *name, const CallStack *stack) {
    return next_number(script, name, stack) > 0;
}

NodeOp *script_add_op(Script *script, const char *name, const CallStack *stack) {
    unsigned number = next_number(script, name, stack);
    NodeOp *op = number > 0 ? calloc(1, sizeof *op) : NULL;
    Line *line = op ? LIST_APPEND(&script->lines) : NULL;
    if (!line) {
        free(op);
        return NULL;
    }
    op->op.name = name;
    op->op.method = &scan_method;
    op->stack = *stack;
    op->stack.graph_node = number;
    return line->op = op;
}

void script_remove_op(Script *script) {
    free(script->lines.items[--script->lines.count].op);
}

bool script_add_transfer(Script *script, Transfer transfer) {
    Line *line = LIST_APPEND(&script->lines);
    if (line) {
        line->transfer = transfer;
    }
    return line != NULL;
}

void script_free(Script *script) {
    for (size_t i = 0; i < script->lines.count; i++) {
        free(script->lines.items[i].op);
    }
    free(script->lines.items);
    free(script->counts.items);
    call_sites_clear(&script->sites);
    *script = (Script){0};
}

// An operand with no extent is a table of pointers.
static bool is_mapped(Extent extent, CUdevice device) {
    Allocation allocation;
    return extent.end == 0 ||
           (allocations_find(extent.begin, &allocation) && extent.end <= allocation.extent.end &&
            allocation.devices & device_bit(device));
}

// An exact output is written by the graph itself, so it is the program's to keep.
static bool is_readable(const QueuedOp *op, CUdevice device) {
    bool readable = true;
    for (size_t i = 0; method_guesses_extents(op->method->id) && i < op->output_count; i++) {
        readable &= is_mapped(op->outputs[i].operand.extent, device);
    }
    for (size_t i = 0; i < op->input_count; i++) {
        readable &= !has_bit(op->inspected_inputs, i) || is_mapped(op->inputs[i].extent, device);
    }
    return readable;
}

bool script_is_readable(const Script *script, CUdevice device) {
    bool readable = true;
    for (size_t i = 0; readable && i < script->lines.count; i++) {
        const NodeOp *node = script->lines.items[i].op;
        readable = !node || !node->source.stage || is_readable(&node->op, device);
    }
    return readable;
}

static void launch_relay(Playing *playing) {
    const Stream *stream = &playing->check.stream;
    if (playing->batched > 0) {
        context_launch(stream->context, stream->context->relay, playing->batched, RELAY_THREADS,
                       stream->handle, &playing->batch);
        playing->batched = 0;
    }
}

static Pending *try_reserve(const Stream *stream) {
    Lane *lane = lanes_acquire(&stream->context->lanes, stream->key);
    return lane ? pending_reserve(stream->context, lane) : NULL;
}

static void reserve(Playing *playing) {
    Check *check = &playing->check;
    if (playing->lane && !(check->pending = try_reserve(&check->stream))) {
        launch_relay(playing);
        pending_collect();
        check->pending = try_reserve(&check->stream);
    }
    if (!check->pending) {
        check_mark_crowded(check, playing->lane != NULL);
    }
}

// No two nodes are one operator, so none in a batch share a record.
static bool play_op(Playing *playing, const NodeOp *node) {
    Check *check = &playing->check;
    queued_op_copy(&check->prepared.op, &node->op);
    check->stack = &node->stack;
    if (check_count(check) && node->source.stage) {
        reserve(playing);
    }
    const CallId *id = check_account(check, true);
    if (check->pending) {
        RelayEntry *entry = &playing->batch.entries[playing->batched++];
        entry->source = node->source;
        pending_set_stage(check->pending, node->stage);
        pending_submit(check->pending, &check->prepared.op, id, &entry->target);
    }
    if (node->op.exchange.is_collective) {
        exchanges_count_replayed();
    }
    if (playing->batched == RELAY_BATCH) {
        launch_relay(playing);
    }
    return check->pending || !node->source.stage;
}

bool script_play(const Script *script, const Stream *stream) {
    Playing playing = {.check.stream = *stream,
                       .lane = lanes_acquire(&stream->context->lanes, stream->key)};
    if (playing.lane) {
        lock_take(&playing.lane->queueing);
    }
    bool is_all_moved = true;
    for (size_t i = 0; i < script->lines.count; i++) {
        const Line *line = &script->lines.items[i];
        if (line->op) {
            is_all_moved &= play_op(&playing, line->op);
        } else {
            pending_add_transfer(line->transfer);
        }
    }
    launch_relay(&playing);
    if (playing.lane) {
        lock_release(&playing.lane->queueing);
        lane_release(playing.lane);
    }
    return is_all_moved;
}
