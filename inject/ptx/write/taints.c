#include "inject/ptx/write/taints.h"

#include "kernels/probe.h"

static TaintForm choose_form(const Emitter *emitter, FloatFormat format) {
    switch (format) {
    case FORMAT_F64:
    case FORMAT_F32:
        return TAINT_F32;
    case FORMAT_F16:
        return emitter->architecture >= 53 ? TAINT_PAIR : TAINT_BITS;
    case FORMAT_BF16:
        return emitter->architecture >= 80 ? TAINT_PAIR : TAINT_F32;
    default:
        return TAINT_BITS;
    }
}

Taint taint_declare(Emitter *emitter, uint32_t input, FloatFormat format, bool is_mixed,
                    const char **tiny) {
    TaintForm form = is_mixed ? TAINT_BITS : choose_form(emitter, format);
    if (form == TAINT_PAIR && !*tiny) { // packed instructions take no constants
        *tiny = emit_variable(emitter, "tiny", format, 32,
                              format == FORMAT_F16 ? "0x00010001" : "0x00800080");
    }
    return (Taint){emit_variable(emitter, "taint", input, 32, NULL), form, format, *tiny, false};
}

void taint_set(Emitter *emitter, Taint *taint) {
    if (taint->name && !taint->is_set) {
        emit(emitter, "mov.b32 %s, " TAINT_CLEAN, taint->name);
        taint->is_set = true;
    }
}

static void fold_f32(Emitter *emitter, Taint *taint, const char *value, const char *guard) {
    emit_if(emitter, guard, "fma.rn.f32 %s, %s, 0f00800000, %s", taint->name, value,
            taint->is_set ? taint->name : "0f" TAINT_CLEAN_DIGITS);
    taint->is_set = true;
}

// Rounding towards zero makes no finite double infinite.
static void fold_as_f32(Emitter *emitter, Taint *taint, const Words *words, size_t index,
                        const char *guard) {
    const char *word = words->format == FORMAT_BF16 ? words->items[index].name
                                                    : words_as_floats(emitter, words, index);
    if (words->format == FORMAT_F32) {
        fold_f32(emitter, taint, word, guard);
        return;
    }
    const char *value = emitter_register(emitter, WIDTH_32);
    emit(emitter, words->format == FORMAT_F64 ? "cvt.rz.f32.f64 %s, %s" : "shl.b32 %s, %s, 16",
         value, word);
    fold_f32(emitter, taint, value, guard);
    if (words->format == FORMAT_BF16 && words->bytes == sizeof(uint32_t)) {
        emit(emitter, "and.b32 %s, %s, 0xffff0000", value, word);
        fold_f32(emitter, taint, value, guard);
    }
}

// Adding one to an exponent of all ones carries into the place of the sign.
static void fold_as_bits(Emitter *emitter, const Taint *taint, const Words *words, size_t index,
                         const char *guard) {
    bool is_double = format_scalar_bytes(words->format) == sizeof(double);
    unsigned bits = is_double ? 32 : 8 * format_scalar_bytes(words->format);
    uint32_t mask = (uint32_t)(format_first_nonfinite(words->format) >> (is_double ? 32 : 0));
    uint32_t in_each_scalar = 0;
    for (unsigned at = 0; at < 32; at += bits) {
        in_each_scalar |= 1U << at;
    }
    const char *sum = emitter_register(emitter, WIDTH_32);
    const char *word = words->items[index].name;
    if (is_double) {
        emit(emitter, "mov.b64 {%s, %s}, %s", emitter_register(emitter, WIDTH_32), sum, word);
        word = sum;
    }
    emit(emitter, "and.b32 %s, %s, 0x%x", sum, word, mask * in_each_scalar);
    emit(emitter, "add.u32 %s, %s, 0x%x", sum, sum, (mask & -mask) * in_each_scalar);
    emit_if(emitter, guard, "lop3.b32 %s, %s, 0x%x, %s, 0xea", taint->name, sum, // a & b | c
            in_each_scalar << (bits - 1), taint->name);
}

void taint_fold(Emitter *emitter, Taint *taint, const Words *words, const char *guard) {
    if (guard || taint->form != TAINT_F32) {
        taint_set(emitter, taint);
    }
    for (size_t i = 0; i < words->count; i++) {
        if (taint->form == TAINT_PAIR) {
            emit_if(emitter, guard, "fma.rn.%s %s, %s, %s, %s", words_float_type(words->format),
                    taint->name, words_as_floats(emitter, words, i), taint->tiny, taint->name);
        } else if (taint->form == TAINT_F32) {
            fold_as_f32(emitter, taint, words, i, guard);
        } else {
            fold_as_bits(emitter, taint, words, i, guard);
        }
    }
}

// A changed taint that is exactly +Inf or -Inf sets the bit of that infinity. Any other sets both.
static void decode_scalar(Emitter *emitter, const char *scalar, const char *clean,
                          FloatFormat format, uint32_t input, const char *loaded) {
    uint32_t inf = (uint32_t)format_first_nonfinite(format);
    uint32_t sign = (uint32_t)(UINT64_C(1) << (8 * format_scalar_bytes(format) - 1));
    for (unsigned kind = LOADED_POS_INF; kind <= LOADED_NEG_INF; kind++) {
        const char *may_be = NULL;
        emit_test(emitter, &may_be, "and", "ne.b32", scalar, clean);
        emit_test(emitter, &may_be, "and", "ne.b32", scalar,
                  job_format(emitter->job, "0x%x", kind == LOADED_POS_INF ? inf | sign : inf));
        emit_if(emitter, may_be, "or.b32 %s, %s, 0x%x", loaded, loaded,
                kind << input * LOADED_BITS);
    }
}

void taint_decode(Emitter *emitter, const Taint *taint, uint32_t input, const char *loaded) {
    RegisterCounts before = emitter->taken;
    const char *is_clean = NULL;
    const char *done = emitter_label(emitter);
    emit_test(emitter, &is_clean, "and", "eq.b32", taint->name, TAINT_CLEAN);
    emit_if(emitter, is_clean, "bra %s", done);
    if (taint->form == TAINT_BITS) {
        emit(emitter, "or.b32 %s, %s, 0x%x", loaded, loaded,
             (unsigned)LOADED_ANYTHING << input * LOADED_BITS);
    } else if (taint->form == TAINT_F32) {
        decode_scalar(emitter, taint->name, TAINT_CLEAN, FORMAT_F32, input, loaded);
    } else {
        const char *half = emitter_register(emitter, WIDTH_32);
        for (unsigned at = 0; at < 32; at += 16) {
            emit(emitter, "bfe.u32 %s, %s, %u, 16", half, taint->name, at);
            decode_scalar(emitter, half, "0x6400", taint->format, input, loaded);
        }
    }
    emit_label(emitter, done);
    emitter->taken = before;
}
