// Integer arithmetic. One handler serves every width, since the bits above a value mean nothing.
#include "tests/sim/ptx/instructions/instructions.h"

// The variant of an instruction in a carry chain.
enum {
    CHAIN_ADD,
    CHAIN_SUBTRACT,
    CHAIN_MULTIPLY_LOW,
    CHAIN_MULTIPLY_HIGH
};

enum {
    PART_LOW,
    PART_HIGH,
    PART_WIDE
};

INLINE int64_t number(Type type, uint64_t bits) {
    return (int64_t)type_extend(type, bits);
}

INLINE uint64_t product(Type type, uint64_t a, uint64_t b) {
    return type_extend(type, a) * type_extend(type, b);
}

static uint64_t product_high(Type type, uint64_t a, uint64_t b) {
    if (type.bits < 64) {
        return product(type, a, b) >> type.bits;
    }
    if (type.kind == KIND_SIGNED) {
        return (uint64_t)((__int128)(int64_t)a * (int64_t)b >> 64);
    }
    return (uint64_t)((unsigned __int128)a * b >> 64);
}

INLINE uint64_t product_24(Mode mode, uint64_t a, uint64_t b) {
    Type narrow = {mode.type.kind, 24, 1, 0};
    return product(narrow, a, b) >> (mode.variant == PART_HIGH ? 16 : 0);
}

INLINE uint64_t saturating_sum(uint64_t a, uint64_t b) {
    return type_saturate(TYPE_S32, number(TYPE_S32, a) + number(TYPE_S32, b));
}

// PTX leaves division by zero to the machine. This gives all ones.
INLINE uint64_t quotient(Type type, uint64_t a, uint64_t b) {
    a = type_extend(type, a);
    b = type_extend(type, b);
    if (b == 0) {
        return UINT64_MAX;
    }
    if ((a | b) <= INT32_MAX) {
        return (uint32_t)a / (uint32_t)b;
    }
    if (type.kind != KIND_SIGNED) {
        return a / b;
    }
    return b == UINT64_MAX ? 0 - a : (uint64_t)((int64_t)a / (int64_t)b);
}

INLINE uint64_t extreme(Mode mode, uint64_t a, uint64_t b) {
    uint64_t chosen = mode.variant ? type_maximum(mode.type, a, b) : type_minimum(mode.type, a, b);
    return chosen & type_top_bit(mode.type) * mode.relu ? 0 : chosen;
}

INLINE uint64_t join_halves(uint64_t low, uint64_t high) {
    return (low & UINT16_MAX) | high << 16;
}

// dp4a has four bytes in `a`, and dp2a two halves, which meet the low or the high bytes of `b`.
static uint64_t dot(Mode mode, uint64_t a, uint64_t b) {
    uint64_t sum = 0;
    b >>= mode.variant == PART_HIGH ? 16 : 0;
    for (unsigned shift = 0; shift < 32; shift += mode.type.bits, b >>= 8) {
        sum += type_extend(mode.type, a >> shift) * type_extend(mode.source, b);
    }
    return sum;
}

LANEWISE(add, a + b)
LANEWISE(subtract, a - b)
LANEWISE(add_halves, join_halves(a + b, (a >> 16) + (b >> 16)))
LANEWISE(multiply_32, (a & UINT32_MAX) * (b & UINT32_MAX) + c)
LANEWISE(multiply_64, (a * b) + c)
LANEWISE(multiply_wide, product(mode.type, a, b) + c)
LANEWISE(negate, 0 - a)
LANEWISE(absolute, number(mode.type, a) < 0 ? 0 - a : a)
LANEWISE(choose, extreme(mode, a, b))
LANEWISE(choose_halves, join_halves(extreme(mode, a, b), extreme(mode, a >> 16, b >> 16)))
LANE_BY_LANE(add_saturating, saturating_sum(a, b))
LANE_BY_LANE(subtract_saturating,
             type_saturate(TYPE_S32, number(TYPE_S32, a) - number(TYPE_S32, b)))
LANE_BY_LANE(multiply_high, product_high(mode.type, a, b) + c)
LANE_BY_LANE(multiply_high_saturating, saturating_sum(product_high(mode.type, a, b), c))
LANE_BY_LANE(multiply_24, product_24(mode, a, b) + c)
LANE_BY_LANE(divide, quotient(mode.type, a, b))
LANE_BY_LANE(take_remainder, a - b * quotient(mode.type, a, b))
LANE_BY_LANE(add_distance, type_maximum(mode.type, a, b) - type_minimum(mode.type, a, b) + c)
LANE_BY_LANE(add_dot, dot(mode, a, b) + c)

// The carry flag is a register like any other: the last input, and the second output if it is set.
static void chain(Warp *warp, const Instruction *op, Lanes lanes) {
    Mode mode = op->mode;
    uint64_t mask = type_mask(mode.type);
    FOR_EACH_LANE(lane, lanes) {
        uint64_t a = row_read(warp, op->in[0])[lane];
        uint64_t b = row_read(warp, op->in[1])[lane];
        uint64_t carry = row_read(warp, op->in[op->in_count - 1])[lane] & 1;
        if (mode.variant >= CHAIN_MULTIPLY_LOW) {
            a = mode.variant == CHAIN_MULTIPLY_LOW ? a * b : product_high(mode.type, a, b);
            b = row_read(warp, op->in[2])[lane];
        }
        unsigned __int128 rest = (unsigned __int128)(b & mask) + carry;
        unsigned __int128 total =
            mode.variant == CHAIN_SUBTRACT ? (a & mask) - rest : (a & mask) + rest;
        row_of_register(warp, op->out[0])->lane[lane] = (uint64_t)total;
        if (op->out_count > 1) {
            row_of_register(warp, op->out[1])->lane[lane] = (uint64_t)(total >> mode.type.bits);
        }
    }
}

// Turns the instruction into a link of a carry chain, if it is one.
static void decode_chain(Decoder *decoder, uint8_t variant) {
    bool carries_in = decode_opcode_among(decoder, "addc subc madc") >= 0;
    bool carries_out = decode_flag(decoder, "cc");
    if (!carries_in && !carries_out) {
        return;
    }
    decoder->op.execute = chain;
    decoder->op.mode.variant = variant;
    decode_add_input(decoder, carries_in ? decoder->builder->carry : (Operand){0});
    if (carries_out) {
        decode_add_output(decoder, decoder->builder->carry);
    }
}

void integer_decode_add(Decoder *decoder) {
    Instruction *op = &decoder->op;
    bool subtracts = decode_opcode_among(decoder, "sub subc") >= 0;
    Type type = op->mode.type =
        decode_type(decoder, subtracts ? INTEGER_TYPES : INTEGER_TYPES " u16x2 s16x2");
    decode_operands(decoder, type, 2);
    if (type.elements > 1) {
        op->execute = add_halves;
    } else if (type.kind == KIND_SIGNED && type.bits == 32 && decode_flag(decoder, "sat")) {
        op->execute = subtracts ? subtract_saturating : add_saturating;
    } else {
        op->execute = subtracts ? subtract : add;
        decode_chain(decoder, subtracts ? CHAIN_SUBTRACT : CHAIN_ADD);
    }
}

// mul is mad with nothing to add.
void integer_decode_multiply(Decoder *decoder) {
    Instruction *op = &decoder->op;
    bool adds = decode_opcode_among(decoder, "mul") < 0;
    Type type = op->mode.type = decode_type(decoder, INTEGER_TYPES);
    int part = decode_required_choice(decoder, type.bits < 64 ? "lo hi wide" : "lo hi");
    decode_operands(decoder, type, 2 + adds);
    const Handler by_part[] = {type.bits < 64 ? multiply_32 : multiply_64, multiply_high,
                               multiply_wide};
    op->execute = by_part[part];
    if (adds && part == PART_HIGH && type.bits == 32 && decode_flag(decoder, "sat")) {
        op->execute = multiply_high_saturating;
    } else if (adds && part != PART_WIDE) {
        decode_chain(decoder, part == PART_LOW ? CHAIN_MULTIPLY_LOW : CHAIN_MULTIPLY_HIGH);
    }
}

void integer_decode_multiply_24(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    mode->type = decode_type(decoder, "u32 s32");
    mode->variant = (uint8_t)decode_required_choice(decoder, "lo hi");
    decode_operands(decoder, mode->type, 2 + decode_opcode_among(decoder, "mul24 mad24"));
    decoder->op.execute = multiply_24;
}

void integer_decode_divide(Decoder *decoder) {
    decoder->op.mode.type = decode_type(decoder, INTEGER_TYPES);
    decode_operands(decoder, decoder->op.mode.type, 2);
    decoder->op.execute = decode_opcode_among(decoder, "div rem") ? take_remainder : divide;
}

void integer_decode_sign(Decoder *decoder) {
    decoder->op.mode.type = decode_type(decoder, "s16 s32 s64");
    decode_operands(decoder, decoder->op.mode.type, 1);
    decoder->op.execute = decode_opcode_among(decoder, "abs neg") ? negate : absolute;
}

void integer_decode_extreme(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    mode->type = decode_type(decoder, INTEGER_TYPES " u16x2 s16x2");
    mode->relu = mode->type.kind == KIND_SIGNED && decode_flag(decoder, "relu");
    mode->variant = (uint8_t)decode_opcode_among(decoder, "min max");
    decode_operands(decoder, mode->type, 2);
    decoder->op.execute = mode->type.elements > 1 ? choose_halves : choose;
}

void integer_decode_sad(Decoder *decoder) {
    decoder->op.mode.type = decode_type(decoder, INTEGER_TYPES);
    decode_operands(decoder, decoder->op.mode.type, 3);
    decoder->op.execute = add_distance;
}

void integer_decode_dot(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    bool has_halves = decode_opcode_among(decoder, "dp4a dp2a");
    mode->type = decode_type(decoder, "u32 s32");
    mode->type.bits = has_halves ? 16 : 8;
    mode->source = decode_type(decoder, "u32 s32");
    mode->source.bits = 8;
    mode->variant = has_halves ? (uint8_t)decode_required_choice(decoder, "lo hi") : PART_LOW;
    decode_operands(decoder, TYPE_U32, 3);
    decoder->op.execute = add_dot;
}
