#include "inject/ptx/write/totals.h"

enum {
    PEAKS_PER_LOAD = 4
};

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

static void submit_taints(Emitter *emitter, const Totals *totals, const char *tally) {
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
            Width width = peak_layout(peak->format).width;
            raises[count++] = (TallyRaise){tally_peak(tally, i, width), peak->name, width};
        }
    }
    return count;
}

// Returns which vector load would fetch the peak's word. 64-bit peaks lie too far apart to share
// one.
static size_t group_of(const TallyRaise *raise) {
    return raise->word.offset / (PEAKS_PER_LOAD * sizeof(uint32_t));
}

static bool has_neighbour(const TallyRaise *raise, const TallyRaise *raises, size_t count) {
    bool found = false;
    for (const TallyRaise *other = raises; other < raises + count; other++) {
        found |= other != raise && group_of(other) == group_of(raise);
    }
    return found;
}

static void load_group(Emitter *emitter, const TallyRaise *raise,
                       const char *words[PEAKS_PER_LOAD]) {
    for (size_t i = 0; i < PEAKS_PER_LOAD; i++) {
        words[i] = emitter_register(emitter, WIDTH_32);
    }
    emit(emitter, "ld.global.ca.v4.u32 {%s, %s, %s, %s}, [%s+%zu]", words[0], words[1], words[2],
         words[3], raise->word.base, group_of(raise) * PEAKS_PER_LOAD * sizeof(uint32_t));
}

// This first read may come from the multiprocessor's own cache, so that a grid's threads do not all
// queue for one line. A stale answer is too low, and only causes a second read.
static const char *test_peaks(Emitter *emitter, const TallyRaise *raises, size_t count) {
    const char *grouped[PROBE_MAX_OUTPUTS] = {0};
    const char *is_higher = NULL;
    for (const TallyRaise *raise = raises; raise < raises + count; raise++) {
        const char *known;
        if (has_neighbour(raise, raises, count)) {
            size_t output = (raise->word.offset - offsetof(ProbeTally, peaks)) / sizeof(uint32_t);
            if (!grouped[output]) {
                load_group(emitter, raise, &grouped[output - output % PEAKS_PER_LOAD]);
            }
            known = grouped[output];
        } else {
            known = emitter_register(emitter, raise->width);
            emit(emitter, "ld.global.ca.u%u %s, [%s+%zu]", width_bits(raise->width), known,
                 raise->word.base, raise->word.offset);
        }
        emit_test(emitter, &is_higher, "or", raise->width == WIDTH_64 ? "gt.u64" : "gt.u32",
                  raise->value, known);
    }
    return is_higher;
}

// The code jumps to `end` when it is done, and falls through if the launch has no block tally.
static void add_to_block_tally(Emitter *emitter, const Totals *totals, BlockTally block_tally,
                               const char *end) {
    const char *without = emitter_label(emitter);
    emit(emitter, "@!%s bra %s", block_tally.is_there, without);
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        const Peak *peak = &totals->peaks[i];
        if (peak->name) {
            block_tally_add_peak(emitter, &block_tally, i, peak->name,
                                 peak_layout(peak->format).width);
        }
    }
    block_tally_release_peaks(emitter);
    emit(emitter, "bra %s", end);
    emit_label(emitter, without);
}

void totals_submit(Emitter *emitter, const Totals *totals, Gathering gathering,
                   const BlockTally *block_tally) {
    bool meets = gathering == GATHER_AT_BARRIER;
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    TallyRaise raises[PROBE_MAX_OUTPUTS];
    size_t count = list_peaks(totals, tally, raises);
    const char *is_higher = test_peaks(emitter, raises, count);
    const char *has_update = totals_test_taints(emitter, totals, UINT32_MAX, is_higher);
    if (!has_update) {
        return;
    }
    if (meets) {
        emit(emitter, "@!%s exit", has_update);
    }
    const char *end = emit_cold_begin(emitter, meets ? NULL : has_update);
    submit_taints(emitter, totals, tally);
    if (meets && count) {
        emit(emitter, "@!%s exit", is_higher);
        tally_raise_by_block(emitter, raises, count);
    }
    if (gathering == GATHER_IN_BLOCK_TALLY && count) {
        add_to_block_tally(emitter, totals, block_tally ? *block_tally : block_tally_find(emitter),
                           end);
    }
    for (size_t i = 0; !meets && i < count; i++) {
        tally_raise_by_warp(emitter, raises[i]);
    }
    emit_cold_end(emitter, end);
}
