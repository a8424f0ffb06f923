// cvt, between any two of the integer and float types. Floats travel through a double.
#include "tests/sim/ptx/instructions/instructions.h"

// The variant of a conversion between floats.
enum {
    ROUNDS_TO_INTEGER = 1
};

// tf32 sits in the upper bits of its register.
INLINE unsigned padding_of(Type type) {
    return type.bits % 8 ? 32 - type.bits : 0;
}

// Here .ftz concerns only f32.
INLINE uint64_t flush(Mode mode, Type type, uint64_t bits) {
    return real_flush(type, bits, mode.ftz && type.bits == 32);
}

INLINE double round_to_integer(Mode mode, double value) {
    switch (mode.rounding) {
    case ROUND_TO_ZERO:
        return trunc(value);
    case ROUND_DOWN:
        return floor(value);
    case ROUND_UP:
        return ceil(value);
    default:
        return rint(value);
    }
}

INLINE uint64_t narrow(Mode mode, double value) {
    return real_narrow(mode.type, value, mode.rounding, mode.stay_finite);
}

static uint64_t encode(Mode mode, double value) {
    value = mode.saturate ? real_saturate(value) : value;
    value = mode.relu ? real_rectify(value) : value;
    if (mode.type.bits == 64) {
        return f64_bits(value);
    }
    return flush(mode, mode.type, narrow(mode, value)) << padding_of(mode.type);
}

static uint64_t float_from_float(Mode mode, uint64_t bits) {
    bits = flush(mode, mode.source, bits);
    // Between f32 and f64, a NaN keeps its sign and what fits of its payload.
    double value = mode.source.bits == 32 ? f32_value(bits) : real_value(mode.source, bits);
    if (isnan(value) && mode.source.bits == 64 && mode.type.bits == 32 && !mode.saturate) {
        return f32_bits((float)value);
    }
    return encode(mode, mode.variant == ROUNDS_TO_INTEGER ? round_to_integer(mode, value) : value);
}

INLINE uint64_t pair_from(Mode mode, uint64_t upper, uint64_t lower) {
    return float_from_float(mode, upper) << mode.type.bits | float_from_float(mode, lower);
}

static uint64_t float_from_integer(Mode mode, uint64_t bits) {
    uint64_t value = type_extend(mode.source, bits);
    double upper =
        mode.source.kind == KIND_SIGNED ? (double)((int64_t)value >> 32) : (double)(value >> 32);
    return encode(mode, real_sticky_sum(upper * 0x1p32, (uint32_t)value));
}

// In the host's rounding mode.
static uint64_t double_from_integer(Mode mode, uint64_t bits) {
    uint64_t value = type_extend(mode.source, bits);
    bool is_signed = mode.source.kind == KIND_SIGNED || value <= INT64_MAX;
    return encode(mode, is_signed ? (double)(int64_t)value : (double)value);
}

static uint64_t integer_from_float(Mode mode, uint64_t bits) {
    Type type = mode.type;
    double value = round_to_integer(mode, real_value(mode.source, flush(mode, mode.source, bits)));
    if (isnan(value)) {
        bool either_is_wide = type.bits == 64 || mode.source.bits == 64;
        return type_extend(type, either_is_wide ? type_top_bit(type) : 0);
    }
    if (value >= 0x1p63) {
        return value >= 0x1p64 || type_largest(type) < UINT64_MAX ? type_largest(type)
                                                                  : (uint64_t)value;
    }
    return type_saturate(type, value <= -0x1p63 ? INT64_MIN : (int64_t)value);
}

static uint64_t saturated_integer(Mode mode, uint64_t bits) {
    uint64_t value = type_extend(mode.source, bits);
    if (mode.source.kind != KIND_SIGNED && value > INT64_MAX) {
        return value < type_largest(mode.type) ? value : type_largest(mode.type);
    }
    return type_saturate(mode.type, (int64_t)value);
}

INLINE uint64_t single_from_half(Mode mode, uint64_t bits) {
    float value = (float)real_widen(mode.source, bits);
    return isnan(value) ? real_nan(TYPE_F32) : f32_bits(value);
}

LANE_BY_LANE(convert_float, float_from_float(mode, a))
LANE_BY_LANE(convert_two_floats, pair_from(mode, a, b))
LANE_BY_LANE(convert_packed_floats, pair_from(mode, a >> mode.source.bits, a))
LANE_BY_LANE(convert_to_float, float_from_integer(mode, a))
LANE_BY_LANE(convert_to_double, double_from_integer(mode, a))
LANE_BY_LANE(convert_to_integer, integer_from_float(mode, a))
LANE_BY_LANE(convert_saturating, saturated_integer(mode, a))

// The conversions that trainers spend their time in.
LANEWISE(convert_integer, type_extend(mode.type, type_extend(mode.source, a)))
LANEWISE(widen_bf16, real_flush(TYPE_F32, a << 16, mode.ftz))
LANEWISE(widen_f16, single_from_half(mode, a))
LANEWISE(narrow_single, narrow(mode, f32_value(real_flush(TYPE_F32, a, mode.ftz))))
LANEWISE(single_from_s32, f32_bits((float)(int32_t)a))

static Handler choose_between_floats(Mode mode) {
    if (mode.type.elements > 1) {
        return mode.source.elements > 1 ? convert_packed_floats : convert_two_floats;
    }
    bool is_plain = !mode.saturate && !mode.relu && mode.variant != ROUNDS_TO_INTEGER;
    if (is_plain && mode.type.bits == 32 && mode.source.bits == 16) {
        return mode.source.mantissa == TYPE_BF16.mantissa ? widen_bf16 : widen_f16;
    }
    return is_plain && mode.type.bits == 16 && mode.source.bits == 32 ? narrow_single
                                                                      : convert_float;
}

static void decode_to_float(Decoder *decoder) {
    Instruction *op = &decoder->op;
    Mode *mode = &op->mode;
    int rounding =
        decode_choice(decoder, mode->type.bits == 64 ? "rn rz rm rp" : "rn rz rm rp rna");
    if (rounding < 0 && mode->source.kind == KIND_FLOAT) {
        rounding = decode_choice(decoder, "rni rzi rmi rpi");
        mode->variant = rounding < 0 ? 0 : ROUNDS_TO_INTEGER;
    }
    mode->rounding = rounding < 0 ? ROUND_NEAREST_EVEN : rounding;
    mode->relu = decode_flag(decoder, "relu");
    mode->stay_finite = decode_flag(decoder, "satfinite");
    if (mode->source.kind == KIND_FLOAT) {
        op->execute = choose_between_floats(*mode);
    } else if (mode->type.bits == 64) {
        op->execute = convert_to_double;
        float_apply_rounding(op);
    } else if (mode->type.bits == 32 && mode->source.bits == 32 &&
               mode->source.kind == KIND_SIGNED && !mode->saturate) {
        op->execute = single_from_s32;
        float_apply_rounding(op);
    } else {
        op->execute = convert_to_float;
    }
}

void convert_decode(Decoder *decoder) {
    Instruction *op = &decoder->op;
    Mode *mode = &op->mode;
    mode->type = decode_type(decoder, "u8 s8 " INTEGER_TYPES " " FLOAT_TYPES " tf32 e4m3x2 e5m2x2");
    mode->source =
        decode_type(decoder, mode->type.elements > 1 ? "f32 f16x2 e4m3x2 e5m2x2"
                                                     : "u8 s8 " INTEGER_TYPES " f16 bf16 f32 f64");
    mode->ftz = decode_flag(decoder, "ftz");
    mode->saturate = decode_flag(decoder, "sat");
    decode_operands(decoder, mode->source, mode->type.elements / mode->source.elements);
    if (mode->type.kind == KIND_FLOAT) {
        decode_to_float(decoder);
    } else if (mode->source.kind == KIND_FLOAT) {
        mode->rounding = (uint8_t)decode_required_choice(decoder, "rni rzi rmi rpi");
        op->execute = convert_to_integer;
    } else {
        op->execute = mode->saturate ? convert_saturating : convert_integer;
    }
}
