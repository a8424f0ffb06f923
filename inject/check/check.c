#include "inject/check/check.h"

#include "inject/annotations/labels.h"
#include "inject/audit/audit.h"
#include "inject/check/flush.h"
#include "inject/check/scan_inputs.h"
#include "inject/check/skipped.h"
#include "inject/controls/selection.h"
#include "inject/dump/dump.h"

static void launch_scan(Check *check, ScanMode mode) {
    Context *context = check->stream.context;
    check->plan.launch.mode = mode;
    context_launch(context, context->scan, check->plan.blocks, check->plan.threads,
                   check->stream.handle, &check->plan.launch);
}

// The sums that measure changes take the end of the place map, unless that is too small.
static void plan_scan(Check *check) {
    const Context *context = check->stream.context;
    const Lane *lane = check->lane;
    Op *op = &check->op;
    uint32_t sum_words = op->output_count * SCAN_STRETCHES;
    op->measure_key = sum_words <= lane->place_map_words / 2 ? op->measure_key : 0;
    uint32_t place_words = lane->place_map_words - (op->measure_key ? sum_words : 0);

    ScanPlan *plan = &check->plan;
    scan_plan(plan, op->outputs, op->output_count, context->multiprocessors, place_words);
    scan_plan_inputs(plan, op, context->device,
                     context_bad_calls_address(context, check->id.operator_index));
    plan->launch.workspace = lane->workspace;
    plan->launch.place_map = lane->place_map;
    plan->launch.sums = op->measure_key ? lane->place_map + place_words * sizeof(uint32_t) : 0;
}

static Pending *try_reserve(Check *check) {
    Context *context = check->stream.context;
    check->lane = lanes_acquire(&context->lanes, check->stream.key);
    return check->lane ? pending_reserve(context, check->lane) : NULL;
}

void check_mark_crowded(Check *check, bool has_lane) {
    op_mark_unchecked(&check->op, has_lane ? "too many operators were in flight at once"
                                           : "more than 128 streams were busy at once");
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

static bool count_call(const Op *op, CallId *id) {
    CallStack here;
    if (!op->stack) {
        call_stack_capture_from(op->return_slot ? op->return_slot : RETURN_SLOT, &here);
    }
    return journal_count_call(op->name, op->stack ? op->stack : &here, id);
}

bool check_count(Check *check) {
    Op *op = &check->op;
    check->id = (CallId){0};
    check->is_counted = op->exchange.role != EXCHANGE_WAY_IN && count_call(op, &check->id);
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
    Op *op = &check->op;
    bool is_wanted = check_count(check);
    if (check->is_counted && !check->stream.unusable) {
        op->dump =
            dump_begin(op, check->id.call, check->stream.context->handle, check->stream.handle);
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
        plan_scan(check);
    }
    if (op->method == METHOD_INFERRED) {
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
    bool is_shared =
        pending_submit(check->pending, &check->op, id, &lane->batch.targets[lane->unflushed]);
    unsigned details = check->op.is_detailed ? check->op.twin->detail_count : 0;
    lane->batch.detail_spans[lane->unflushed++] = (DetailSpan){lane->details_used, details};
    lane->details_used += details;
    if (is_shared || check->stream.handle == CU_STREAM_PER_THREAD ||
        lane->details_used + PROBE_MAX_DETAILS > FLUSH_DETAILS) {
        flush_lane(check->stream.context, lane);
    }
}

// A second scan runs even if the op did not, since it clears what the first one marked.
static void end_scan(Check *check, const CallId *id) {
    pending_submit(check->pending, &check->op, id, &check->plan.launch.target);
    launch_scan(check, check->op.method == METHOD_INFERRED ? SCAN_AFTER : SCAN_EXACT);
}

const CallId *check_account(Check *check, bool ran) {
    const Op *op = &check->op;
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
    if (check->op.method != METHOD_PROBE) {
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
    Dump *dump = check->op.dump;
    if (dump && ran) {
        flush_stream(check->stream.handle);
        dump_wait(dump);
        pending_collect();
        dump_end(dump, &check->op);
    } else if (dump) {
        dump_discard(dump);
    }
}
