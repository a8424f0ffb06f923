// Moves between registers, and addresses between state spaces.
#include "tests/sim/ptx/instructions/instructions.h"

// The variant is the width of a part.
INLINE uint64_t packed(Mode mode, uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    uint64_t mask = UINT64_MAX >> (64 - mode.variant);
    uint64_t upper = (c & mask) | (d << mode.variant);
    return (a & mask) | ((b & mask) | upper << mode.variant) << mode.variant;
}

LANEWISE(move, a)
LANEWISE(pack, packed(mode, a, b, c, d))
LANEWISE(change_window, a + b)
LANEWISE(is_in_window, a >> WINDOW_SHIFT == mode.variant)

VECTORISED static void unpack(Warp *warp, const Instruction *op, Lanes lanes) {
    const uint64_t *source = row_read(warp, op->in[0]);
    uint64_t width = op->mode.variant;
    Row whole;
    memcpy(whole.lane, source, sizeof whole.lane);
    for (unsigned part = 0; part < op->out_count; part++) {
        row_write(warp, op->out[part], &whole, lanes);
        FOR_ALL_LANES(lane) {
            whole.lane[lane] >>= width;
        }
    }
}

// The number of parts, if the next operand is split into any.
static unsigned decode_parts(Decoder *decoder) {
    if (!decode_at(decoder, TERM_VECTOR) || decode_peek_term(decoder)->item_count == 1) {
        return 1;
    }
    size_t parts = decode_peek_term(decoder)->item_count;
    Mode *mode = &decoder->op.mode;
    decode_require(decoder, (parts == 2 || parts == 4) && mode->type.bits >= 8 * parts,
                   "the vector has the wrong length");
    mode->variant = (uint8_t)(mode->type.bits / parts);
    return (unsigned)parts;
}

static bool is_declared_float(const Decoder *decoder, size_t index) {
    const Term *term = &decoder->statement->terms[index];
    return term->kind == TERM_NAME && decode_binding(decoder, term->name).type.kind == KIND_FLOAT;
}

void move_decode(Decoder *decoder) {
    Instruction *op = &decoder->op;
    op->mode.type = decode_type(decoder, "pred " BIT_TYPES " " INTEGER_TYPES " f32 f64");
    decode_output_vector(decoder, decode_parts(decoder));
    unsigned parts = op->out_count == 1 ? decode_parts(decoder) : 1;
    Type part = op->mode.type;
    part.bits /= parts;
    decode_input_vector(decoder, part, parts);
    op->mode.reveals_bits =
        part.bits == 32 && is_declared_float(decoder, 1) && !is_declared_float(decoder, 0);
    op->execute = op->out_count > 1 ? unpack : (parts > 1 ? pack : move);
}

static Space decode_named_space(Decoder *decoder) {
    Space space = decode_space(decoder);
    decode_require(decoder, space != SPACE_GENERIC, "needs a state space");
    return space;
}

void move_decode_cvta(Decoder *decoder) {
    bool leaves_generic = decode_flag(decoder, "to");
    uint64_t window = space_window(decode_named_space(decoder));
    decoder->op.mode.type = decode_type(decoder, "u64");
    decode_operands(decoder, TYPE_U64, 1);
    decode_add_input(decoder,
                     builder_constant(decoder->builder, leaves_generic ? -window : window));
    decoder->op.execute = change_window;
}

void move_decode_isspacep(Decoder *decoder) {
    decoder->op.mode.variant = decode_named_space(decoder);
    decode_operands(decoder, TYPE_U64, 1);
    decoder->op.execute = is_in_window;
}
