#include "inject/check/check.h"

#include "inject/check/flush.h"

static void launch_scan(Check *check, ScanMode mode) {
    Context *context = check->stream.context;
    check->plan.launch.mode = mode;
    context_launch(context, context->scan, check->plan.blocks, check->plan.threads,
                   check->stream.handle, &check->plan.launch);
}

static void plan_scan(Check *check) {
    scan_plan(&check->plan, check->op.outputs, check->op.output_count,
              check->stream.context->multiprocessors, check->lane->place_map_words);
    check->plan.launch.workspace = check->lane->workspace;
    check->plan.launch.place_map = check->lane->place_map;
}

static Pending *try_reserve(Check *check) {
    Context *context = check->stream.context;
    check->lane = lanes_acquire(&context->lanes, check->stream.key);
    return check->lane ? pending_reserve(context, check->lane) : NULL;
}

// What is flushed now makes room for later ops, if not for this one.
static void reserve(Check *check) {
    check->pending = try_reserve(check);
    if (!check->pending) {
        flush_context(check->stream.context);
        pending_collect();
        check->pending = try_reserve(check);
    }
    if (!check->pending) {
        op_mark_unchecked(&check->op, check->lane ? "too many operators were in flight at once"
                                                  : "more than 128 streams were busy at once");
    }
}

static bool count_call(const Op *op, CallId *id) {
    CallStack here;
    if (!op->stack) {
        call_stack_capture(&here);
    }
    return journal_count_call(op->name, op->stack ? op->stack : &here, id);
}

void check_begin(Check *check) {
    Op *op = &check->op;
    check->id = (CallId){0};
    check->is_counted = op->exchange.role != EXCHANGE_WAY_IN && count_call(op, &check->id);
    check->pending = NULL;
    if (check->stream.unusable) {
        op->unchecked = check->stream.unusable;
    } else if (op->output_count > 0) {
        reserve(check);
    }
    if (!check->pending) {
        return;
    }
    Lane *lane = check->lane;
    pthread_mutex_lock(&lane->queueing);
    lane->handle = check->stream.handle;
    lane->is_blocking = check->stream.is_blocking;
    if (op->method != METHOD_PROBE) {
        plan_scan(check);
    }
    if (op->method == METHOD_INFERRED) {
        launch_scan(check, SCAN_BEFORE);
    }
}

void check_aim_probe(const Check *check, ProbeArgument *probe) {
    probe->tally = check->lane->batch.tallies + check->lane->unflushed * sizeof(ProbeTally);
    pending_aim_alarm(check->pending, probe);
}

// No other thread can reach a per-thread stream to flush it, and calls that share a record must
// reach it one at a time, so neither is left in a batch.
static void end_probe(Check *check, const CallId *id) {
    Lane *lane = check->lane;
    bool is_shared =
        pending_submit(check->pending, &check->op, id, &lane->batch.targets[lane->unflushed]);
    lane->unflushed++;
    if (is_shared || check->stream.handle == CU_STREAM_PER_THREAD) {
        flush_lane(check->stream.context, lane);
    }
}

// A second scan runs even if the op did not, since it clears what the first one marked.
static void end_scan(Check *check, const CallId *id) {
    pending_submit(check->pending, &check->op, id, &check->plan.launch.target);
    launch_scan(check, check->op.method == METHOD_INFERRED ? SCAN_AFTER : SCAN_EXACT);
}

void check_end(Check *check, bool ran) {
    const Op *op = &check->op;
    const CallId *counted = ran && check->is_counted ? &check->id : NULL;
    if (counted && (op->unchecked || op->fallback)) {
        journal_note_reasons(counted->operator_index, op->unchecked, op->fallback);
    } else if (!ran && check->is_counted) {
        journal_cancel_call(check->id);
    }
    if (!check->pending) {
        return;
    }
    Lane *lane = check->lane;
    if (check->op.method != METHOD_PROBE) {
        end_scan(check, op->exchange.role == EXCHANGE_WAY_IN ? &check->id : counted);
    } else if (ran) {
        end_probe(check, counted);
    } else {
        pending_cancel(check->pending);
    }
    if (lane->unflushed > 0 && ++lane->ops_since_flush == FLUSH_BATCH) {
        flush_lane(check->stream.context, lane);
    }
    pthread_mutex_unlock(&lane->queueing);
}
