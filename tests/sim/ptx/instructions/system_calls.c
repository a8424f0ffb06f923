// The functions that the driver links into a module: vprintf, __assertfail, malloc and free.
#include "tests/sim/ptx/instructions/instructions.h"
#include "tests/sim/ptx/instructions/printf.h"
#include "tests/sim/ptx/machine/frame.h"
#include "tests/sim/ptx/machine/heap.h"

#include <inttypes.h>

static uint64_t argument(const Caller *caller, size_t index) {
    Slot slot = caller->op->call->arguments[index];
    uint64_t value = 0;
    memcpy(&value, frame_slot(caller->warp, caller->warp->frame, slot, caller->lane), slot.size);
    return value;
}

static uint64_t call_vprintf(const Caller *caller) {
    return (uint64_t)printf_run(caller, argument(caller, 0), argument(caller, 1));
}

static uint64_t call_assertfail(const Caller *caller) {
    machine_fault(caller->warp, caller->op, caller->lane, PTX_ASSERT,
                  "%s:%" PRIu64 ": Assertion `%s` failed",
                  printf_string_at(caller, argument(caller, 1)), argument(caller, 2),
                  printf_string_at(caller, argument(caller, 0)));
}

static uint64_t call_malloc(const Caller *caller) {
    return heap_allocate(argument(caller, 0));
}

static uint64_t call_free(const Caller *caller) {
    uint64_t address = argument(caller, 0);
    if (address != 0 && !heap_free(address)) {
        machine_fault(caller->warp, caller->op, caller->lane, PTX_ILLEGAL_ADDRESS,
                      "free of 0x%" PRIx64 ", which is not a live result of malloc", address);
    }
    // One of the cached spans may be that block.
    Launch *launch = caller->warp->launch;
    memset(launch->spans, 0, sizeof launch->spans);
    return 0;
}

static const struct {
    const char *name;
    size_t argument_count;
    uint64_t (*run)(const Caller *caller);
} SYSTEM_CALLS[] = {
    {"vprintf", 2, call_vprintf},
    {"__assertfail", 5, call_assertfail},
    {"malloc", 1, call_malloc},
    {"free", 1, call_free},
};

static void system_call(Warp *warp, const Instruction *op, Lanes lanes) {
    FOR_EACH_LANE(lane, lanes) {
        uint64_t result = SYSTEM_CALLS[op->mode.operation].run(&(Caller){warp, op, lane});
        if (op->call->result.size) {
            memcpy(frame_slot(warp, warp->frame, op->call->result, lane), &result, sizeof result);
        }
    }
}

static bool takes_words(const Signature *call, size_t count) {
    bool fits = call->argument_count == count;
    for (size_t i = 0; fits && i < count; i++) {
        fits = call->arguments[i].size <= sizeof(uint64_t);
    }
    return fits;
}

bool system_call_decode(Decoder *decoder, Text name) {
    for (size_t i = 0; i < COUNT_OF(SYSTEM_CALLS); i++) {
        if (text_is(name, SYSTEM_CALLS[i].name)) {
            decode_require(decoder, takes_words(decoder->op.call, SYSTEM_CALLS[i].argument_count),
                           "the arguments do not fit the function");
            decoder->op.mode.operation = (uint8_t)i;
            decoder->op.execute = system_call;
            return true;
        }
    }
    return false;
}
