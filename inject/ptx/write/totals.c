#include "inject/ptx/write/totals.h"

void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format) {
    if (!totals->peaks[output]) {
        totals->peaks[output] =
            emit_variable(emitter, "peak", output, peak_layout(format).bits, "0");
        totals->formats[output] = format;
    }
}

void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input, FloatFormat format,
                      bool is_mixed) {
    if (!totals->taints[input].name) {
        totals->taints[input] = taint_declare(emitter, input, format, is_mixed);
    }
}

void totals_test_taints(Emitter *emitter, const Totals *totals, uint32_t inputs, const char **any) {
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i].name && (inputs >> i & 1)) {
            emit_test(emitter, any, "or", "ne.b32", totals->taints[i].name, TAINT_CLEAN);
        }
    }
}

static void hand_in_taints(Emitter *emitter, const Totals *totals, const char *tally) {
    const char *loaded = emitter_register(emitter, WIDTH_32);
    emit(emitter, "mov.b32 %s, 0", loaded);
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i].name) {
            taint_decode(emitter, &totals->taints[i], i, loaded);
        }
    }
    tally_set_bits(emitter, (TallyWord){tally, offsetof(ProbeTally, loaded)}, loaded);
}

static TallyWord magnitude_of(const char *tally, uint32_t output) {
    return tally_word(tally, output, offsetof(ProbeOutput, magnitude));
}

// The first look at each magnitude may come from the multiprocessor's own cache, so that a grid's
// threads do not all queue for one line. A stale answer is lower, and only leads to a second look.
void totals_hand_in(Emitter *emitter, const Totals *totals) {
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    const char *has_news = NULL;
    totals_test_taints(emitter, totals, UINT32_MAX, &has_news);
    bool has_inputs = has_news != NULL;
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        const char *peak = totals->peaks[i];
        if (peak) {
            PeakLayout layout = peak_layout(totals->formats[i]);
            const char *known = emitter_register(emitter, layout.width);
            emit(emitter, "shr.u%u %s, %s, %u", layout.bits, peak, peak, layout.spare);
            emit(emitter, "ld.global.ca.u%u %s, [%s+%zu]", layout.bits, known, tally,
                 magnitude_of(tally, i).offset);
            emit_test(emitter, &has_news, "or", layout.bits == 64 ? "gt.u64" : "gt.u32", peak,
                      known);
        }
    }
    if (!has_news) {
        return;
    }
    const char *end = emit_cold_begin(emitter, has_news);
    if (has_inputs) {
        hand_in_taints(emitter, totals, tally);
    }
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        if (totals->peaks[i]) {
            tally_raise_together(emitter, magnitude_of(tally, i), totals->peaks[i],
                                 peak_layout(totals->formats[i]).width);
        }
    }
    emit_cold_end(emitter, end);
}
