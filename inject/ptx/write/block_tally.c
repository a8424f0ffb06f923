// The first word counts the threads that are done. One word for each output's peak follows it.
#include "inject/ptx/write/block_tally.h"

#include "inject/ptx/write/words.h"

#define DYNAMIC_SHARED ADDED "dynamic_shared"

static size_t place_of(uint32_t output) {
    return (1 + output) * sizeof(uint64_t);
}

// ptxas aligns a module's extern shared arrays in order, so this one must follow the program's.
void block_tally_declare(Text *module) {
    text_add(module, ".extern .shared .align 16 .b8 " DYNAMIC_SHARED "[];\n");
}

static void locate(Emitter *emitter, const BlockTally *block_tally) {
    const char *offset = emitter_register(emitter, WIDTH_32);
    emit(emitter, "ld.param.u32 %s, [" PROBE_ARGUMENT "+%zu]", offset,
         offsetof(ProbeArgument, block_tally));
    emit(emitter, "setp.ne.u32 %s, %s, 0", block_tally->is_there, offset);
    emit(emitter, "mov.u32 %s, " DYNAMIC_SHARED, block_tally->address);
    emit(emitter, "add.u32 %s, %s, %s", block_tally->address, block_tally->address, offset);
}

BlockTally block_tally_declare_registers(Emitter *emitter) {
    BlockTally block_tally = {"%" ADDED "block_tally", "%" ADDED "has_block_tally",
                              "%" ADDED "threads"};
    emit(emitter, ".reg .b32 %s, %s", block_tally.address, block_tally.threads);
    emit(emitter, ".reg .pred %s", block_tally.is_there);
    return block_tally;
}

// All threads store the same zeros, and the barrier counts them.
void block_tally_open(Emitter *emitter, const BlockTally *block_tally, const Twin *twin) {
    RegisterCounts before = emitter->taken;
    locate(emitter, block_tally);
    for (size_t at = 0; at < place_of(twin->outputs.count); at += 2 * sizeof(uint64_t)) {
        emit_if(emitter, block_tally->is_there, "st.shared.v4.u32 [%s+%zu], {0, 0, 0, 0}",
                block_tally->address, at);
    }
    emit(emitter, "barrier.red.popc.u32 %s, 0, %s", block_tally->threads, block_tally->is_there);
    emitter->taken = before;
}

BlockTally block_tally_find(Emitter *emitter) {
    BlockTally block_tally = {.address = emitter_register(emitter, WIDTH_32),
                              .is_there = emitter_register(emitter, WIDTH_PREDICATE)};
    locate(emitter, &block_tally);
    return block_tally;
}

void block_tally_add_peak(Emitter *emitter, const BlockTally *block_tally, uint32_t output,
                          const char *peak, Width width) {
    emit(emitter, "red.shared.max.u%u [%s+%zu], %s", width_bits(width), block_tally->address,
         place_of(output), peak);
}

void block_tally_release_peaks(Emitter *emitter) {
    emit(emitter, "membar.cta");
}

static void send_peak(Emitter *emitter, const BlockTally *block_tally, const char *tally,
                      uint32_t output, FloatFormat format) {
    RegisterCounts before = emitter->taken;
    PeakLayout layout = peak_layout(format);
    const char *peak = emitter_register(emitter, layout.width);
    const char *is_empty = emitter_register(emitter, WIDTH_PREDICATE);
    const char *done = emitter_label(emitter);
    emit(emitter, "ld.volatile.shared.u%u %s, [%s+%zu]", layout.bits, peak, block_tally->address,
         place_of(output));
    emit(emitter, "setp.eq.u%u %s, %s, 0", layout.bits, is_empty, peak);
    emit_if(emitter, is_empty, "bra %s", done);
    tally_raise(emitter, (TallyRaise){tally_peak(tally, output, layout.width), peak, layout.width});
    emit_label(emitter, done);
    emitter->taken = before;
}

// The fences make sure that the last thread sees the peaks that the others added.
void block_tally_count_done(Emitter *emitter, const BlockTally *block_tally, const Twin *twin) {
    RegisterCounts before = emitter->taken;
    const char *gone = emitter_register(emitter, WIDTH_32);
    const char *is_last = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "@!%s ret", block_tally->is_there);
    emit(emitter, "atom.shared.add.u32 %s, [%s], 1", gone, block_tally->address);
    emit(emitter, "add.u32 %s, %s, 1", gone, gone);
    emit(emitter, "setp.eq.u32 %s, %s, %s", is_last, gone, block_tally->threads);
    emit(emitter, "@!%s ret", is_last);
    const char *end = emit_cold_begin(emitter, NULL);
    emit(emitter, "membar.cta");
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    for (uint32_t i = 0; i < twin->outputs.count; i++) {
        send_peak(emitter, block_tally, tally, i, twin->outputs.items[i].format);
    }
    emit_cold_end(emitter, end);
    emitter->taken = before;
}
