#include "inject/ptx/write/totals.h"

PeakLayout peak_layout(FloatFormat format) {
    Width width = format == FORMAT_F64 ? WIDTH_64 : WIDTH_32;
    unsigned spare = width_bits(width) - 8 * format_scalar_bytes(format) + 1;
    return (PeakLayout){width, width_bits(width), spare, format_first_nonfinite(format) << spare};
}

static const char *declare_zero(Emitter *emitter, const char *stem, uint32_t number,
                                unsigned bits) {
    const char *name = job_format(emitter->job, "%%" ADDED "%s%u", stem, number);
    emit(emitter, ".reg .b%u %s", bits, name);
    emit(emitter, "mov.b%u %s, 0", bits, name);
    return name;
}

void totals_add_output(Emitter *emitter, Totals *totals, uint32_t output, FloatFormat format) {
    if (!totals->peaks[output]) {
        totals->peaks[output] = declare_zero(emitter, "peak", output, peak_layout(format).bits);
        totals->formats[output] = format;
    }
}

void totals_add_input(Emitter *emitter, Totals *totals, uint32_t input) {
    if (!totals->taints[input]) {
        totals->taints[input] = declare_zero(emitter, "taint", input, 32);
    }
}

// x * 0 + taint stays 0 for a finite x, and is NaN from the first that is not.
static void fold_by_multiplying(Emitter *emitter, const char *taint, const Words *words,
                                const char *guard) {
    const char *zero = "0f00000000";
    if (words->format != FORMAT_F32) { // packed instructions take no constants
        zero = emitter_register(emitter, WIDTH_32);
        emit(emitter, "mov.b32 %s, 0", zero);
    }
    for (size_t i = 0; i < words->count; i++) {
        emit_if(emitter, guard, "fma.rn.%s %s, %s, %s, %s", words_float_type(words->format), taint,
                words_as_floats(emitter, words, i), zero, taint);
    }
}

// Adding one to an exponent of all ones carries into the place of the sign.
static void fold_by_carrying(Emitter *emitter, const char *taint, const Words *words,
                             const char *guard) {
    bool is_double = words->format == FORMAT_F64;
    unsigned bits = 33 - peak_layout(words->format).spare; // of a scalar, or of a double's top
    uint32_t mask = (uint32_t)(format_first_nonfinite(words->format) >> (is_double ? 32 : 0));
    uint32_t in_each_scalar = 0;
    for (unsigned at = 0; at < 32; at += bits) {
        in_each_scalar |= 1U << at;
    }
    const char *sum = emitter_register(emitter, WIDTH_32);
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i].name;
        if (is_double) {
            emit(emitter, "mov.b64 {%s, %s}, %s", emitter_register(emitter, WIDTH_32), sum, word);
            word = sum;
        }
        emit(emitter, "and.b32 %s, %s, 0x%x", sum, word, mask * in_each_scalar);
        emit(emitter, "add.u32 %s, %s, 0x%x", sum, sum, (mask & -mask) * in_each_scalar);
        emit_if(emitter, guard, "lop3.b32 %s, %s, 0x%x, %s, 0xea", taint, sum, // a & b | c
                in_each_scalar << (bits - 1), taint);
    }
}

void totals_fold_load(Emitter *emitter, const char *taint, const Words *words, const char *guard,
                      bool is_mixed) {
    bool can_multiply = words->format == FORMAT_F32 ||
                        (words->format == FORMAT_F16 && emitter->architecture >= 53) ||
                        (words->format == FORMAT_BF16 && emitter->architecture >= 80);
    (can_multiply && !is_mixed ? fold_by_multiplying : fold_by_carrying)(emitter, taint, words,
                                                                         guard);
}

void tally_raise(Emitter *emitter, const char *tally, size_t offset, const char *value,
                 Width width) {
    RegisterCounts before = emitter->taken;
    const char *known = emitter_register(emitter, width);
    const char *is_larger = emitter_register(emitter, WIDTH_PREDICATE);
    unsigned bits = width_bits(width);
    emit(emitter, "ld.volatile.global.u%u %s, [%s+%zu]", bits, known, tally, offset);
    emit(emitter, "setp.gt.u%u %s, %s, %s", bits, is_larger, value, known);
    emit_if(emitter, is_larger, "red.global.max.u%u [%s+%zu], %s", bits, tally, offset, value);
    emitter->taken = before;
}

// Sets `any` if a > b, and leaves it set unless this is its first use.
static void note_if_greater(Emitter *emitter, const char **any, unsigned bits, const char *a,
                            const char *b) {
    if (*any) {
        emit(emitter, "setp.gt.or.u%u %s, %s, %s, %s", bits, *any, a, b, *any);
    } else {
        *any = emitter_register(emitter, WIDTH_PREDICATE);
        emit(emitter, "setp.gt.u%u %s, %s, %s", bits, *any, a, b);
    }
}

static void hand_in_taints(Emitter *emitter, const Totals *totals, const char *tally) {
    const char *bad = emitter_register(emitter, WIDTH_32);
    const char *known = emitter_register(emitter, WIDTH_32);
    const char *test = emitter_register(emitter, WIDTH_PREDICATE);
    size_t offset = offsetof(ProbeTally, bad_inputs);
    emit(emitter, "ld.volatile.global.u32 %s, [%s+%zu]", known, tally, offset);
    emit(emitter, "mov.b32 %s, %s", bad, known);
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i]) {
            emit(emitter, "setp.ne.u32 %s, %s, 0", test, totals->taints[i]);
            emit_if(emitter, test, "or.b32 %s, %s, %u", bad, bad, 1U << i);
        }
    }
    emit(emitter, "setp.ne.u32 %s, %s, %s", test, bad, known);
    emit_if(emitter, test, "red.global.or.b32 [%s+%zu], %s", tally, offset, bad);
}

// The first look at each magnitude may come from the multiprocessor's own cache, so that a grid's
// threads do not all queue for one line. A stale answer is lower, and only leads to a second look.
void totals_hand_in(Emitter *emitter, const Totals *totals) {
    const char *tally = emit_argument(emitter, offsetof(ProbeArgument, tally));
    const char *has_news = NULL;
    for (unsigned i = 0; i < PROBE_MAX_INPUTS; i++) {
        if (totals->taints[i]) {
            note_if_greater(emitter, &has_news, 32, totals->taints[i], "0");
        }
    }
    bool has_inputs = has_news != NULL;
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        const char *peak = totals->peaks[i];
        if (peak) {
            PeakLayout layout = peak_layout(totals->formats[i]);
            const char *known = emitter_register(emitter, layout.width);
            emit(emitter, "shr.u%u %s, %s, %u", layout.bits, peak, peak, layout.spare);
            emit(emitter, "ld.global.ca.u%u %s, [%s+%zu]", layout.bits, known, tally,
                 tally_offset(i, offsetof(ProbeOutput, magnitude)));
            note_if_greater(emitter, &has_news, layout.bits, peak, known);
        }
    }
    const char *end = emit_cold_begin(emitter, has_news);
    if (has_inputs) {
        hand_in_taints(emitter, totals, tally);
    }
    for (uint32_t i = 0; i < PROBE_MAX_OUTPUTS; i++) {
        if (totals->peaks[i]) {
            tally_raise(emitter, tally, tally_offset(i, offsetof(ProbeOutput, magnitude)),
                        totals->peaks[i], peak_layout(totals->formats[i]).width);
        }
    }
    emit_cold_end(emitter, end);
}
