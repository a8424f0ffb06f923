#include "inject/ptx/write/totals.h"

void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format) {
    if (!totals->peaks[output].name) {
        const char *name = emit_variable(emitter, "peak", output, peak_layout(format).bits, NULL);
        totals->peaks[output] = (Peak){name, format, false};
    }
}

void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input, FloatFormat format,
                      bool is_mixed) {
    if (!totals->taints[input].name) {
        totals->taints[input] =
            taint_declare(emitter, input, format, is_mixed, &totals->tinies[format]);
    }
}

void totals_set_rest(Emitter *emitter, Totals *totals) {
    for (Peak *peak = totals->peaks; peak < totals->peaks + PROBE_MAX_OUTPUTS; peak++) {
        if (peak->name && !peak->is_set) {
            emit(emitter, "mov.b%u %s, 0", peak_layout(peak->format).bits, peak->name);
            peak->is_set = true;
        }
    }
    for (size_t i = 0; i < PROBE_MAX_INPUTS; i++) {
        taint_set(emitter, &totals->taints[i]);
    }
}

const char *totals_test_taints(Emitter *emitter, const Totals *totals, uint32_t inputs,
                               const char *or_else) {
    const char *names[PROBE_MAX_INPUTS];
    size_t count = 0;
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i].is_set && (inputs >> i & 1)) {
            names[count++] = totals->taints[i].name;
        }
    }
    if (count == 0) {
        return or_else;
    }
    const char *all = names[0];
    for (size_t i = 1; i < count; i += 2) {
        const char *joined = emitter_register(emitter, WIDTH_32);
        emit(emitter, "lop3.b32 %s, %s, %s, %s, 0xfe", joined, all, names[i], // a | b | c
             names[i + 1 < count ? i + 1 : i]);
        all = joined;
    }
    const char *any = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "setp.ne%s.b32 %s, %s, " TAINT_CLEAN "%s%s", or_else ? ".or" : "", any, all,
         or_else ? ", " : "", or_else ? or_else : "");
    return any;
}

static void hand_in_taints(Emitter *emitter, const Totals *totals, const char *tally) {
    const char *loaded = NULL;
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i].name && !loaded) {
            loaded = emitter_register(emitter, WIDTH_32);
            emit(emitter, "mov.b32 %s, 0", loaded);
        }
        if (totals->taints[i].name) {
            taint_decode(emitter, &totals->taints[i], i, loaded);
        }
    }
    if (loaded) {
        tally_set_bits(emitter, (TallyWord){tally, offsetof(ProbeTally, loaded)}, loaded);
    }
}

static size_t list_peaks(const Totals *totals, const char *tally, TallyRaise *raises) {
    size_t count = 0;
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        const Peak *peak = &totals->peaks[i];
        if (peak->name) {
            raises[count++] = (TallyRaise){tally_word(tally, i, offsetof(ProbeOutput, peak)),
                                           peak->name, peak_layout(peak->format).width};
        }
    }
    return count;
}

// This first look may come from the multiprocessor's own cache, so that a grid's threads do not all
// queue for one line. A stale answer is lower, and only leads to a second look.
static const char *test_peaks(Emitter *emitter, const TallyRaise *raises, size_t count) {
    const char *is_higher = NULL;
    for (const TallyRaise *raise = raises; raise < raises + count; raise++) {
        const char *known = emitter_register(emitter, raise->width);
        emit(emitter, "ld.global.ca.u%u %s, [%s+%zu]", width_bits(raise->width), known,
             raise->word.base, raise->word.offset);
        emit_test(emitter, &is_higher, "or", raise->width == WIDTH_64 ? "gt.u64" : "gt.u32",
                  raise->value, known);
    }
    return is_higher;
}

void totals_hand_in(Emitter *emitter, const Totals *totals, bool can_meet) {
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    TallyRaise raises[PROBE_MAX_OUTPUTS];
    size_t count = list_peaks(totals, tally, raises);
    const char *is_higher = test_peaks(emitter, raises, count);
    const char *has_news = totals_test_taints(emitter, totals, UINT32_MAX, is_higher);
    if (!has_news) {
        return;
    }
    if (can_meet) {
        emit(emitter, "@!%s exit", has_news);
    }
    const char *end = emit_cold_begin(emitter, can_meet ? NULL : has_news);
    hand_in_taints(emitter, totals, tally);
    if (can_meet && count) {
        emit(emitter, "@!%s exit", is_higher);
        tally_raise_by_block(emitter, raises, count);
    }
    for (size_t i = 0; !can_meet && i < count; i++) {
        tally_raise_by_warp(emitter, raises[i]);
    }
    emit_cold_end(emitter, end);
}
