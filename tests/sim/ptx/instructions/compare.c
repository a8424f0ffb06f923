// Comparisons and selections.
#include "tests/sim/ptx/instructions/instructions.h"
#include "tests/sim/ptx/instructions/relation.h"

// How a comparison's answer joins a third operand.
enum {
    JOIN_NONE,
    JOIN_AND,
    JOIN_OR,
    JOIN_XOR
};

// Sets of what testp looks for.
enum {
    CLASS_NORMAL = 1, // for testp, zeros are normal
    CLASS_SUBNORMAL = 2,
    CLASS_INFINITE = 4,
    CLASS_NAN = 8
};

INLINE bool accepts(Mode mode, uint64_t relation) {
    return (relation & mode.variant) != 0;
}

INLINE bool integers_pass(Mode mode, uint64_t a, uint64_t b) {
    uint64_t x = type_order(mode.source, a);
    uint64_t y = type_order(mode.source, b);
    return accepts(mode, x < y ? LESS : (x == y ? EQUAL : GREATER));
}

// A float's magnitude, negated if its sign is set, orders as the float does.
INLINE int64_t float_order(Mode mode, uint64_t bits) {
    int64_t magnitude = (int64_t)(real_flush(mode.source, bits, mode.ftz) & real_nan(mode.source));
    return bits & type_top_bit(mode.source) ? -magnitude : magnitude;
}

INLINE bool floats_pass(Mode mode, uint64_t a, uint64_t b) {
    uint64_t magnitude_a = a & real_nan(mode.source);
    uint64_t magnitude_b = b & real_nan(mode.source);
    uint64_t larger = magnitude_a > magnitude_b ? magnitude_a : magnitude_b;
    int64_t x = float_order(mode, a);
    int64_t y = float_order(mode, b);
    uint64_t relation = x < y ? LESS : (x == y ? EQUAL : GREATER);
    return accepts(mode, larger > real_infinity(mode.source) ? UNORDERED : relation);
}

static bool passes(Mode mode, uint64_t a, uint64_t b) {
    return mode.source.kind == KIND_FLOAT ? floats_pass(mode, a, b) : integers_pass(mode, a, b);
}

static bool join(Mode mode, bool answer, uint64_t predicate) {
    bool other = predicate & 1;
    const bool joined[] = {answer, answer && other, answer || other, answer != other};
    return joined[mode.operation];
}

// set gives 1.0 or all ones for each element of its operands.
static uint64_t truths(Mode mode, uint64_t a, uint64_t b, uint64_t c) {
    uint64_t truth = mode.type.kind == KIND_FLOAT ? real_bias(mode.type) << mode.type.mantissa
                                                  : low_bits(mode.type.bits / mode.source.elements);
    uint64_t result = join(mode, passes(mode, a, b), c) ? truth : 0;
    if (mode.source.elements > 1 && join(mode, passes(mode, a >> 16, b >> 16), c)) {
        result |= truth << 16;
    }
    return result;
}

// The second predicate is the opposite answer, or for packed operands that of the upper halves.
static void compare_fully(Warp *warp, const Instruction *op, Lanes lanes) {
    Mode mode = op->mode;
    FOR_EACH_LANE(lane, lanes) {
        uint64_t a = row_read(warp, op->in[0])[lane];
        uint64_t b = row_read(warp, op->in[1])[lane];
        uint64_t c = row_read(warp, op->in[2])[lane];
        bool first = passes(mode, a, b);
        bool second = mode.source.elements > 1 ? passes(mode, a >> 16, b >> 16) : !first;
        for (unsigned i = 0; i < op->out_count; i++) {
            row_of_register(warp, op->out[i])->lane[lane] = join(mode, i ? second : first, c);
        }
    }
}

static unsigned classify(Type type, uint64_t bits) {
    uint64_t magnitude = bits & real_nan(type);
    if (magnitude >= real_infinity(type)) {
        return magnitude == real_infinity(type) ? CLASS_INFINITE : CLASS_NAN;
    }
    return real_flush(type, magnitude, true) == magnitude ? CLASS_NORMAL : CLASS_SUBNORMAL;
}

LANEWISE(compare_integers, integers_pass(mode, a, b))
LANEWISE(compare_floats, floats_pass(mode, a, b))
LANEWISE(select_by_predicate, c & 1 ? a : b)
LANE_BY_LANE(select_by_sign, passes(mode, c, 0) ? a : b)
LANE_BY_LANE(compare_to_value, truths(mode, a, b, c))
LANE_BY_LANE(test_class, accepts(mode, classify(mode.source, a)))

static void decode_comparison(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    mode->source = decode_type(decoder, BIT_TYPES " " INTEGER_TYPES " " FLOAT_TYPES);
    bool is_float = mode->source.kind == KIND_FLOAT;
    int choice =
        mode->source.kind == KIND_UNSIGNED ? decode_choice(decoder, UNSIGNED_COMPARISONS) : -1;
    if (choice < 0) {
        choice =
            decode_required_choice(decoder, is_float ? FLOAT_COMPARISONS : ORDERED_COMPARISONS);
    }
    mode->variant = (uint8_t)(choice + 1);
    mode->operation = (uint8_t)(decode_choice(decoder, "and or xor") + 1);
    mode->ftz = is_float && decode_flag(decoder, "ftz");
    decode_input(decoder, mode->source);
    decode_input(decoder, mode->source);
    if (mode->operation != JOIN_NONE) {
        decode_input(decoder, TYPE_PRED);
    }
}

void compare_decode_set(Decoder *decoder) {
    Instruction *op = &decoder->op;
    if (decode_opcode_among(decoder, "setp set")) {
        op->mode.type = decode_type(decoder, "u16 s16 u32 s32 f32 f16 f16x2 bf16 bf16x2");
        decode_output(decoder);
        decode_comparison(decoder);
        op->execute = compare_to_value;
        return;
    }
    decode_output_pair(decoder);
    decode_comparison(decoder);
    if (op->out_count > 1 || op->mode.operation != JOIN_NONE) {
        op->execute = compare_fully;
    } else {
        op->execute = op->mode.source.kind == KIND_FLOAT ? compare_floats : compare_integers;
    }
}

void compare_decode_select(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    mode->type = decode_type(decoder, BIT_TYPES " " INTEGER_TYPES " f32 f64");
    decode_operands(decoder, mode->type, 2);
    if (decode_opcode_among(decoder, "selp slct")) {
        mode->source = decode_type(decoder, "s32 f32");
        mode->ftz = decode_flag(decoder, "ftz");
        mode->variant = EQUAL | GREATER;
        decode_input(decoder, mode->source);
        decoder->op.execute = select_by_sign;
    } else {
        decode_input(decoder, TYPE_PRED);
        decoder->op.execute = select_by_predicate;
    }
}

void compare_decode_test(Decoder *decoder) {
    static const uint8_t CLASSES[] = {
        CLASS_NORMAL,   CLASS_SUBNORMAL, CLASS_NORMAL | CLASS_SUBNORMAL,
        CLASS_INFINITE, CLASS_NAN,       CLASS_NORMAL | CLASS_SUBNORMAL | CLASS_INFINITE};
    Mode *mode = &decoder->op.mode;
    mode->variant = CLASSES[decode_required_choice(
        decoder, "normal subnormal finite infinite notanumber number")];
    mode->source = decode_type(decoder, "f32 f64");
    decode_operands(decoder, mode->source, 1);
    decoder->op.execute = test_class;
}
