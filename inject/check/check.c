#include "inject/check/check.h"

#include "inject/annotations/labels.h"
#include "inject/audit/audit.h"
#include "inject/check/flush.h"
#include "inject/check/scan_inputs.h"
#include "inject/check/skipped.h"
#include "inject/controls/selection.h"
#include "inject/dump/dump.h"
#include "inject/dump/selection.h"

static void launch_scan(Check *check, ScanMode mode) {
    Context *context = check->stream.context;
    ScanPlan *plan = &check->prepared.plan;
    plan->launch.mode = mode;
    context_launch(context, context->scan, plan->blocks, plan->threads, check->stream.handle,
                   &plan->launch);
}

// The sums that measure changes take the end of the place map, unless that is too small.
static void lend_place_map(Check *check) {
    const Lane *lane = check->lane;
    QueuedOp *op = &check->prepared.op;
    ScanPlan *plan = &check->prepared.plan;
    uint32_t sum_words = op->output_count * SCAN_STRETCHES;
    op->measure_key = sum_words <= lane->place_map_words / 2 ? op->measure_key : 0;
    uint32_t place_words = lane->place_map_words - (op->measure_key ? sum_words : 0);
    scan_plan_places(plan, place_words);
    plan->launch.place_map = lane->place_map;
    plan->launch.sums = op->measure_key ? lane->place_map + place_words * sizeof(uint32_t) : 0;
}

bool check_recall(Check *check, OpKey *key, void *const *return_slot) {
    check->stack = NULL;
    check->return_slot = return_slot;
    check->described = NULL;
    return memo_recall(key, check->stream.context, &check->prepared);
}

// A dump needs the description itself, and a launch that is measured is not like the next.
void check_prepare(Check *check, Op *op, const OpKey *key) {
    const Context *context = check->stream.context;
    Prepared *prepared = &check->prepared;
    check->stack = op->stack;
    check->return_slot = op->return_slot;
    check->described = op;
    if (context && op->method != METHOD_PROBE && op->output_count > 0) {
        scan_plan(&prepared->plan, op->outputs, op->output_count, context->multiprocessors);
        scan_plan_inputs(&prepared->plan, op, context->device);
    }
    queued_op_init(&prepared->op, op);
    if (key && context && !op->measure_key && !dump_names(op->name)) {
        memo_offer(key, context, prepared);
    }
}

static Pending *try_reserve(Check *check) {
    Context *context = check->stream.context;
    check->lane = lanes_acquire(&context->lanes, check->stream.key);
    return check->lane ? pending_reserve(context, check->lane) : NULL;
}

void check_mark_crowded(Check *check, bool has_lane) {
    QueuedOp *op = &check->prepared.op;
    if (!op->unchecked) {
        op->unchecked = has_lane ? "too many operators were in flight at once"
                                 : "more than 128 streams were busy at once";
    }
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
        check_mark_crowded(check, check->lane != NULL);
    }
}

static bool count_call(Check *check) {
    const char *name = check->prepared.op.name;
    if (check->stack) {
        return journal_count_call(name, check->stack, &check->id);
    }
    bool is_counted = journal_count_call_from(
        name, check->return_slot ? check->return_slot : RETURN_SLOT, &check->id);
    KEEP_THE_FRAME;
    return is_counted;
}

bool check_count(Check *check) {
    QueuedOp *op = &check->prepared.op;
    check->id = (CallId){0};
    check->is_counted = op->exchange.role != EXCHANGE_WAY_IN && count_call(check);
    check->pending = NULL;
    check->is_described = !op->unchecked;
    check->is_excluded =
        !selection_includes(op->name, check->is_counted ? check->id.moment.step : journal_step());
    if (check->is_counted) {
        labels_note_call(&check->id);
        audit_note_operator(op->name, check->id.operator_index);
    }
    if (check->stream.unusable && !check->is_excluded) {
        op->unchecked = check->stream.unusable;
    }
    return !check->is_excluded && !check->stream.unusable && op->output_count > 0;
}

void check_begin(Check *check) {
    QueuedOp *op = &check->prepared.op;
    bool is_wanted = check_count(check);
    if (check->described && check->is_counted && !check->stream.unusable) {
        op->dump = dump_begin(check->described, check->id.call, check->stream.context->handle,
                              check->stream.handle);
    }
    if (is_wanted) {
        reserve(check);
    }
    if (!check->pending) {
        return;
    }
    Lane *lane = check->lane;
    lock_take(&lane->queueing);
    lane->handle = check->stream.handle;
    lane->is_blocking = check->stream.is_blocking;
    if (op->method != METHOD_PROBE) {
        ScanLaunch *launch = &check->prepared.plan.launch;
        launch->workspace = lane->workspace;
        launch->bad_calls =
            context_bad_calls_address(check->stream.context, check->id.operator_index);
    }
    if (op->method == METHOD_INFERRED) {
        lend_place_map(check);
        launch_scan(check, SCAN_BEFORE);
    }
}

void check_aim_probe(const Check *check, ProbeArgument *probe) {
    const Lane *lane = check->lane;
    probe->tally = lane->batch.tallies + lane->unflushed * sizeof(ProbeTally);
    probe->details = lane->batch.details + lane->details_used * sizeof(ProbeDetail);
    pending_aim_alarm(check->pending, probe);
}

// No other thread can reach a per-thread stream to flush it, and calls that share a record must
// reach it one at a time, so neither is left in a batch.
static void end_probe(Check *check, const CallId *id) {
    Lane *lane = check->lane;
    const QueuedOp *op = &check->prepared.op;
    bool is_shared = pending_submit(check->pending, op, id, &lane->batch.targets[lane->unflushed]);
    unsigned details = op->is_detailed ? op->twin->detail_count : 0;
    lane->batch.detail_spans[lane->unflushed++] = (DetailSpan){lane->details_used, details};
    lane->details_used += details;
    if (is_shared || check->stream.handle == CU_STREAM_PER_THREAD ||
        lane->details_used + PROBE_MAX_DETAILS > FLUSH_DETAILS) {
        flush_lane(check->stream.context, lane);
    }
}

// A second scan runs even if the op did not, since it clears what the first one marked.
static void end_scan(Check *check, const CallId *id) {
    Prepared *prepared = &check->prepared;
    pending_submit(check->pending, &prepared->op, id, &prepared->plan.launch.target);
    launch_scan(check, prepared->op.method == METHOD_INFERRED ? SCAN_AFTER : SCAN_EXACT);
}

const CallId *check_account(Check *check, bool ran) {
    const QueuedOp *op = &check->prepared.op;
    const CallId *counted = ran && check->is_counted ? &check->id : NULL;
    if (counted && !check->is_excluded && (op->unchecked || op->fallback)) {
        journal_note_reasons(counted->operator_index, op->unchecked, op->fallback);
    } else if (!ran && check->is_counted) {
        journal_cancel_call(check->id);
    }
    if (counted && (check->is_excluded || op->unchecked)) {
        skipped_note(check);
    }
    return op->exchange.role == EXCHANGE_WAY_IN ? &check->id : counted;
}

static void end_check(Check *check, bool ran) {
    const CallId *id = check_account(check, ran);
    if (!check->pending) {
        return;
    }
    Lane *lane = check->lane;
    if (check->prepared.op.method != METHOD_PROBE) {
        end_scan(check, id);
    } else if (ran) {
        end_probe(check, id);
    } else {
        pending_cancel(check->pending);
    }
    if (lane->unflushed > 0 && ++lane->ops_since_flush == FLUSH_BATCH) {
        flush_lane(check->stream.context, lane);
    }
    lock_release(&lane->queueing);
}

// A probed kernel's outputs are saved only once its result has told how far they reach.
void check_end(Check *check, bool ran) {
    end_check(check, ran);
    Dump *dump = check->prepared.op.dump;
    if (dump && ran) {
        flush_stream(check->stream.handle);
        dump_wait(dump);
        pending_collect();
        dump_end(dump, check->described);
    } else if (dump) {
        dump_discard(dump);
    }
}
