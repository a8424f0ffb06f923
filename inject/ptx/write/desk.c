// The first word counts the threads that have checked out, and each output has one after it.
#include "inject/ptx/write/desk.h"

#include "inject/ptx/write/words.h"

#define DYNAMIC_SHARED ADDED "dynamic_shared"

static size_t place_of(uint32_t output) {
    return (1 + output) * sizeof(uint64_t);
}

// ptxas aligns a module's arrays of this kind in order, so this one must follow the program's.
void desk_declare(Text *module) {
    text_add(module, ".extern .shared .align 16 .b8 " DYNAMIC_SHARED "[];\n");
}

static void locate(Emitter *emitter, const Desk *desk) {
    const char *offset = emitter_register(emitter, WIDTH_32);
    emit(emitter, "ld.param.u32 %s, [" PROBE_ARGUMENT "+%zu]", offset,
         offsetof(ProbeArgument, desk));
    emit(emitter, "setp.ne.u32 %s, %s, 0", desk->is_there, offset);
    emit(emitter, "mov.u32 %s, " DYNAMIC_SHARED, desk->address);
    emit(emitter, "add.u32 %s, %s, %s", desk->address, desk->address, offset);
}

Desk desk_declare_registers(Emitter *emitter) {
    Desk desk = {"%" ADDED "desk", "%" ADDED "has_desk", "%" ADDED "threads"};
    emit(emitter, ".reg .b32 %s, %s", desk.address, desk.threads);
    emit(emitter, ".reg .pred %s", desk.is_there);
    return desk;
}

// All threads store the same zeros, and the barrier counts them.
void desk_open(Emitter *emitter, const Desk *desk, const Twin *twin) {
    RegisterCounts before = emitter->taken;
    locate(emitter, desk);
    for (size_t at = 0; at < place_of(twin->outputs.count); at += 2 * sizeof(uint64_t)) {
        emit_if(emitter, desk->is_there, "st.shared.v4.u32 [%s+%zu], {0, 0, 0, 0}", desk->address,
                at);
    }
    emit(emitter, "barrier.red.popc.u32 %s, 0, %s", desk->threads, desk->is_there);
    emitter->taken = before;
}

Desk desk_find(Emitter *emitter) {
    Desk desk = {.address = emitter_register(emitter, WIDTH_32),
                 .is_there = emitter_register(emitter, WIDTH_PREDICATE)};
    locate(emitter, &desk);
    return desk;
}

void desk_leave_peak(Emitter *emitter, const Desk *desk, uint32_t output, const char *peak,
                     Width width) {
    emit(emitter, "red.shared.max.u%u [%s+%zu], %s", width_bits(width), desk->address,
         place_of(output), peak);
}

void desk_release_peaks(Emitter *emitter) {
    emit(emitter, "membar.cta");
}

static void send_peak(Emitter *emitter, const Desk *desk, const char *tally, uint32_t output,
                      FloatFormat format) {
    RegisterCounts before = emitter->taken;
    PeakLayout layout = peak_layout(format);
    const char *peak = emitter_register(emitter, layout.width);
    const char *is_empty = emitter_register(emitter, WIDTH_PREDICATE);
    const char *done = emitter_label(emitter);
    emit(emitter, "ld.volatile.shared.u%u %s, [%s+%zu]", layout.bits, peak, desk->address,
         place_of(output));
    emit(emitter, "setp.eq.u%u %s, %s, 0", layout.bits, is_empty, peak);
    emit_if(emitter, is_empty, "bra %s", done);
    tally_raise(emitter, (TallyRaise){tally_peak(tally, output, layout.width), peak, layout.width});
    emit_label(emitter, done);
    emitter->taken = before;
}

// The fences order the peaks of those that left any before the last thread's look at them.
void desk_check_out(Emitter *emitter, const Desk *desk, const Twin *twin) {
    RegisterCounts before = emitter->taken;
    const char *gone = emitter_register(emitter, WIDTH_32);
    const char *is_last = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "@!%s ret", desk->is_there);
    emit(emitter, "atom.shared.add.u32 %s, [%s], 1", gone, desk->address);
    emit(emitter, "add.u32 %s, %s, 1", gone, gone);
    emit(emitter, "setp.eq.u32 %s, %s, %s", is_last, gone, desk->threads);
    emit(emitter, "@!%s ret", is_last);
    const char *end = emit_cold_begin(emitter, NULL);
    emit(emitter, "membar.cta");
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    for (uint32_t i = 0; i < twin->outputs.count; i++) {
        send_peak(emitter, desk, tally, i, twin->outputs.items[i].format);
    }
    emit_cold_end(emitter, end);
    emitter->taken = before;
}
