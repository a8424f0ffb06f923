// Logic, shifts, bit fields and byte permutations.
#include "tests/sim/ptx/instructions/instructions.h"

#define NOT_FOUND UINT32_MAX

INLINE uint64_t shift_left(uint64_t value, uint64_t amount) {
    return (amount & UINT32_MAX) > 63 ? 0 : value << (amount & 63);
}

// Flipping a negative value before and after makes a logical shift arithmetic.
INLINE uint64_t shift_right(Type type, uint64_t value, uint64_t amount) {
    uint64_t flip = value & type_sign_bit(type) ? UINT64_MAX : 0;
    uint64_t flipped = (value ^ flip) & type_mask(type);
    return ((amount & UINT32_MAX) > 63 ? 0 : flipped >> (amount & 63)) ^ flip;
}

// .clamp stops an amount at 32, and .wrap keeps its low five bits.
INLINE uint64_t limit_amount(Mode mode, uint64_t amount) {
    return mode.saturate && (amount & UINT32_MAX) > 31 ? 32 : amount & 31;
}

INLINE uint64_t join_words(uint64_t low, uint64_t high) {
    return (low & UINT32_MAX) | high << 32;
}

static uint64_t look_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
    uint64_t result = 0;
    for (unsigned row = 0; row < 8; row++) {
        uint64_t matching = (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
        result |= table >> row & 1 ? matching : 0;
    }
    return result;
}

static unsigned significant_bits(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t reversed(Type type, uint64_t value) {
    uint64_t result = 0;
    for (unsigned bit = 0; bit < type.bits; bit++) {
        result = result << 1 | (value >> bit & 1);
    }
    return result;
}

static uint64_t highest_non_sign_bit(Mode mode, uint64_t value) {
    value = value & type_sign_bit(mode.type) ? ~value : value;
    unsigned count = significant_bits(value & type_mask(mode.type));
    if (count == 0) {
        return NOT_FOUND;
    }
    return mode.variant ? mode.type.bits - count : count - 1;
}

static uint64_t extracted(Type type, uint64_t value, uint8_t position, uint8_t length) {
    if (length == 0) {
        return 0;
    }
    Type field = {type.kind, length < 64 ? length : 64, 1, 0};
    return type_extend(field, shift_right(type, value, position));
}

static uint64_t inserted(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
    uint64_t mask = shift_left(low_bits(length), position);
    return (into & ~mask) | (shift_left(field, position) & mask);
}

// Each nibble of the selector picks a byte, and its top bit asks for that byte's sign instead.
INLINE uint64_t permuted(uint64_t bytes, uint64_t selector) {
    uint64_t result = 0;
    for (unsigned place = 0; place < 4; place++, selector >>= 4) {
        uint64_t byte = bytes >> (8 * (selector & 7)) & UINT8_MAX;
        uint64_t sign = (0 - (byte >> 7)) & UINT8_MAX;
        result |= (selector & 8 ? sign : byte) << (8 * place);
    }
    return result;
}

// What the two bits of a selector mean for .f4e, .b4e, .rc8, .ecl, .ecr and .rc16.
static const uint16_t NAMED_SELECTORS[][4] = {
    {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
    {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
    {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
};

static uint64_t nth_set_bit(uint32_t mask, uint32_t base, int32_t offset) {
    if (offset == 0) {
        return base < 32 && mask >> base & 1 ? base : NOT_FOUND;
    }
    int32_t step = offset > 0 ? 1 : -1;
    for (uint32_t position = base; position < 32; position += step) {
        offset -= mask >> position & 1 ? step : 0;
        if (offset == 0) {
            return position;
        }
    }
    return NOT_FOUND;
}

LANEWISE(logic_and, (a & b))
LANEWISE(logic_or, a | b)
LANEWISE(logic_xor, a ^ b)
LANEWISE(logic_not, ~a)
LANEWISE(is_zero, (a & type_mask(mode.type)) == 0)
LANEWISE(shl, shift_left(a, b))
LANEWISE(shr, shift_right(mode.type, a, b))
LANEWISE(funnel_left, join_words(a, b) << limit_amount(mode, c) >> 32)
LANEWISE(funnel_right, join_words(a, b) >> limit_amount(mode, c))
LANEWISE(permute, permuted(join_words(a, b), c))
LANE_BY_LANE(permute_named, permuted(join_words(a, b), NAMED_SELECTORS[mode.variant][c & 3]))
LANE_BY_LANE(lop3, look_up(a, b, c, d))
LANE_BY_LANE(count_set, __builtin_popcountll(a &type_mask(mode.type)))
LANE_BY_LANE(count_leading, mode.type.bits - significant_bits(a & type_mask(mode.type)))
LANE_BY_LANE(reverse, reversed(mode.type, a))
LANE_BY_LANE(find_highest, highest_non_sign_bit(mode, a))
LANE_BY_LANE(extract, extracted(mode.type, a, b, c))
LANE_BY_LANE(insert, inserted(a, b, c, d))
LANE_BY_LANE(make_mask, low_bits(limit_amount(mode, b)) << limit_amount(mode, a))
LANE_BY_LANE(extend, extracted(mode.type, a, 0, limit_amount(mode, b)))
LANE_BY_LANE(find_nth, nth_set_bit(a, b, (int32_t)c))

static void decode_plain(Decoder *decoder, Handler handler, const char *types, unsigned inputs) {
    decoder->op.mode.type = decode_type(decoder, types);
    decode_operands(decoder, decoder->op.mode.type, inputs);
    decoder->op.execute = handler;
}

void bits_decode_logic(Decoder *decoder) {
    static const Handler HANDLERS[] = {logic_and, logic_or, logic_xor, logic_not, is_zero};
    bool is_unary = decode_opcode_among(decoder, "not cnot") >= 0;
    decode_plain(decoder, HANDLERS[decode_opcode_among(decoder, "and or xor not cnot")],
                 "pred " BIT_TYPES, is_unary ? 1 : 2);
}

void bits_decode_lop3(Decoder *decoder) {
    decode_plain(decoder, lop3, "b32", 4);
}

void bits_decode_shift(Decoder *decoder) {
    bool right = decode_opcode_among(decoder, "shl shr");
    decode_plain(decoder, right ? shr : shl, BIT_TYPES " " INTEGER_TYPES, 2);
}

void bits_decode_funnel(Decoder *decoder) {
    decoder->op.mode.saturate = decode_required_choice(decoder, "wrap clamp");
    decode_plain(decoder, decode_required_choice(decoder, "l r") ? funnel_right : funnel_left,
                 "b32", 3);
}

void bits_decode_scan(Decoder *decoder) {
    static const Handler HANDLERS[] = {count_set, count_leading, reverse};
    int which = decode_opcode_among(decoder, "popc clz brev");
    if (which >= 0) {
        decode_plain(decoder, HANDLERS[which], "b32 b64", 1);
    } else {
        decoder->op.mode.variant = decode_flag(decoder, "shiftamt");
        decode_plain(decoder, find_highest, "u32 u64 s32 s64", 1);
    }
}

void bits_decode_field(Decoder *decoder) {
    if (decode_opcode_among(decoder, "bfe bfi")) {
        decode_plain(decoder, insert, "b32 b64", 4);
    } else {
        decode_plain(decoder, extract, "u32 u64 s32 s64", 3);
    }
}

void bits_decode_mask(Decoder *decoder) {
    bool extends = decode_opcode_among(decoder, "bmsk szext");
    decoder->op.mode.saturate = decode_required_choice(decoder, "wrap clamp");
    decode_plain(decoder, extends ? extend : make_mask, extends ? "u32 s32" : "b32", 2);
}

void bits_decode_permute(Decoder *decoder) {
    int named = decode_choice(decoder, "f4e b4e rc8 ecl ecr rc16");
    decoder->op.mode.variant = (uint8_t)named;
    decode_plain(decoder, named < 0 ? permute : permute_named, "b32", 3);
}

void bits_decode_nth_set(Decoder *decoder) {
    decode_plain(decoder, find_nth, "b32", 3);
}
