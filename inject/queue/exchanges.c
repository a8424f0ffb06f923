#include "inject/queue/exchanges.h"

#include <stdatomic.h>
#include <string.h>

#include "inject/recorder/recorder.h"

typedef struct {
    uint64_t ticket;
    uint64_t bad_calls;
    OutputResult sent;
} Sent;

const char EXCHANGE_SENT[] = "sendbuff";

static _Atomic uint64_t collectives, in_progress;
static LIST(Sent) waiting; // for the result of their call; LOCK_PENDING guards it

void exchanges_begin_call(void) {
    in_progress++;
}

void exchanges_end_call(bool counts_as_collective) {
    collectives += counts_as_collective;
    in_progress--;
}

void exchanges_count_replayed(void) {
    collectives++;
}

bool exchanges_in_progress(void) {
    return in_progress > 0;
}

bool exchanges_own_kernel(const char *name) {
    return in_progress > 0 && strncmp(name, "nccl", strlen("nccl")) == 0;
}

uint64_t exchanges_collectives(void) {
    return collectives;
}

// If memory runs out here, the call will not find this result, and counts as unchecked.
static void keep_sent(uint64_t ticket, const CallResult *result) {
    Sent *kept = LIST_APPEND(&waiting);
    if (kept) {
        *kept = (Sent){ticket, result->bad_calls, result->outputs[0]};
    }
}

static bool take_sent(uint64_t ticket, Sent *before) {
    bool found = false;
    for (size_t i = 0; i < waiting.count && !found; i++) {
        found = waiting.items[i].ticket == ticket;
        if (found) {
            *before = waiting.items[i];
            waiting.items[i] = waiting.items[--waiting.count];
        }
    }
    return found;
}

static InputResult as_input(const OutputResult *sent) {
    ValueSet values = (sent->nan > 0) << VALUE_NAN | (sent->pos_inf > 0) << VALUE_POS_INF |
                      (sent->neg_inf > 0) << VALUE_NEG_INF;
    InputResult input = {.operand = sent->operand,
                         .state = values ? INPUT_BAD : INPUT_FINITE,
                         .values = values,
                         .bad_address = sent->bad_extent.begin,
                         .detail = sent->detail};
    input.operand.is_read = true;
    return input;
}

// Adds what was sent as the last output.
static void join_sent(uint64_t ticket, CallResult *result, OutputResult *outputs) {
    Sent before;
    if (!take_sent(ticket, &before)) {
        result->complete = false;
        recorder_note_reasons(result->operator_index, "its input was not checked in time", NULL);
        return;
    }
    outputs[result->output_count++] = before.sent;
    if (before.bad_calls > result->bad_calls) {
        result->bad_calls = before.bad_calls;
    }
}

// The buffer that is sent is an input. It also stays an output, with no address in this process, so
// that a bad value which only other ranks receive counts as passed on and not as erased.
static void report_call(Exchange exchange, CallResult result) {
    OutputResult outputs[2] = {0}; // what it receives and what it sends, or one of them
    for (size_t i = 0; i < result.output_count; i++) {
        outputs[i] = result.outputs[i];
    }
    if (exchange.ticket) {
        join_sent(exchange.ticket, &result, outputs);
    }
    InputResult input;
    for (OutputResult *output = outputs; output < outputs + result.output_count; output++) {
        if (output->operand.name == EXCHANGE_SENT) {
            input = as_input(output);
            output->operand.extent = output->bad_extent = output->detail.touched = (Extent){0};
            output->replaced = false;
            result.inputs = &input;
            result.input_count = 1;
        }
    }
    result.outputs = outputs;
    result.is_collective = true;
    recorder_add_result(&result);
}

void exchange_report(Exchange exchange, const CallResult *result) {
    if (exchange.role == EXCHANGE_BEFORE) {
        keep_sent(exchange.ticket, result);
    } else {
        report_call(exchange, *result);
    }
}
