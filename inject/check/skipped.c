#include "inject/check/skipped.h"

#include "inject/recorder/trace.h"
#include "inject/system/lock.h"

enum {
    REMEMBERED = 16
};

static Lock lock;
static struct {
    const Context *context;
    CallId id;
} latest[REMEMBERED];
static atomic_size_t since_wait;

static void remember(const Check *check) {
    lock_take(&lock);
    size_t slot = since_wait++ % REMEMBERED;
    latest[slot].context = check->stream.context;
    latest[slot].id = check->id;
    lock_release(&lock);
}

static bool enter_in_report(Report *report, void *data) {
    const Check *check = data;
    report->operators.items[check->id.operator_index].excluded_calls += check->is_excluded;
    trace_add_skipped(report, &check->id, check->is_excluded ? NULL : check->prepared.op.unchecked);
    return true;
}

static void report_writes(const Check *check) {
    Transfer unchecked = {.kind = TRANSFER_UNCHECKED, .operator_index = check->id.operator_index};
    if (!check->is_described) {
        pending_add_transfer(unchecked);
        return;
    }
    for (size_t i = 0; i < check->prepared.op.output_count; i++) {
        unchecked.to = check->prepared.op.outputs[i].operand.extent;
        pending_add_transfer(unchecked);
    }
}

void skipped_note(const Check *check) {
    if (!check->prepared.op.only_looks) {
        report_writes(check);
    }
    if (!check->pending) {
        recorder_edit(enter_in_report, (void *)check);
        remember(check);
    }
}

void skipped_note_wait(void) {
    if (since_wait > 0) {
        since_wait = 0;
    }
}

size_t skipped_take_in_flight(const Context *context, CallId *calls, size_t capacity) {
    size_t count = 0;
    lock_take(&lock);
    size_t end = since_wait;
    for (size_t i = end > REMEMBERED ? end - REMEMBERED : 0; i < end && count < capacity; i++) {
        if (latest[i % REMEMBERED].context == context) {
            latest[i % REMEMBERED].context = NULL;
            calls[count++] = latest[i % REMEMBERED].id;
        }
    }
    lock_release(&lock);
    return count;
}
