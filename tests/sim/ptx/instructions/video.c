// The video instructions, on one word, two halves or four bytes, without selectors on operands.
#include "tests/sim/ptx/instructions/instructions.h"
#include "tests/sim/ptx/instructions/relation.h"

#include <stdlib.h>

// In the order of VIDEO_OPCODES.
enum {
    VIDEO_ADD,
    VIDEO_SUBTRACT,
    VIDEO_AVERAGE,
    VIDEO_DISTANCE,
    VIDEO_MINIMUM,
    VIDEO_MAXIMUM,
    VIDEO_COMPARE,
    VIDEO_OPERATIONS
};

// In the variant, above the relations that a comparison accepts.
enum {
    ACCUMULATES = 0x10,
    SIGNED_RESULT = 0x20
};

static int64_t combine(Mode mode, int64_t a, int64_t b) {
    switch (mode.operation) {
    case VIDEO_ADD:
        return a + b;
    case VIDEO_SUBTRACT:
        return a - b;
    case VIDEO_AVERAGE:
        return (a + b + (a + b >= 0)) >> 1;
    case VIDEO_DISTANCE:
        return llabs(a - b);
    case VIDEO_MINIMUM:
        return a < b ? a : b;
    case VIDEO_MAXIMUM:
        return a > b ? a : b;
    default:
        return (RELATION(a, b) & mode.variant) != 0;
    }
}

static uint64_t each_element(Mode mode, uint64_t a, uint64_t b, uint64_t c) {
    Type result = {mode.variant & SIGNED_RESULT ? KIND_SIGNED : KIND_UNSIGNED, mode.type.bits, 1,
                   0};
    uint64_t packed = 0;
    for (unsigned shift = 0; shift < 32; shift += result.bits) {
        int64_t exact = combine(mode, (int64_t)type_extend(mode.type, a >> shift),
                                (int64_t)type_extend(mode.source, b >> shift));
        uint64_t element = mode.saturate ? type_saturate(result, exact) : (uint64_t)exact;
        packed |= (element & type_mask(result)) << shift;
        c += element;
    }
    return mode.variant & ACCUMULATES ? c : packed;
}

LANE_BY_LANE(video, each_element(mode, a, b, c))

void video_decode(Decoder *decoder) {
    Mode *mode = &decoder->op.mode;
    int opcode = decode_opcode_among(decoder, VIDEO_OPCODES);
    mode->operation = opcode % VIDEO_OPERATIONS;
    if (mode->operation == VIDEO_COMPARE) {
        mode->variant = (uint8_t)decode_required_choice(decoder, ORDERED_COMPARISONS) + 1;
    } else {
        mode->variant = decode_type(decoder, "u32 s32").kind == KIND_SIGNED ? SIGNED_RESULT : 0;
        mode->saturate = decode_flag(decoder, "sat");
    }
    mode->type = decode_type(decoder, "u32 s32");
    mode->source = decode_type(decoder, "u32 s32");
    mode->type.bits = mode->source.bits = 32 >> (opcode / VIDEO_OPERATIONS);
    mode->variant |= decode_flag(decoder, "add") ? ACCUMULATES : 0;
    decode_operands(decoder, TYPE_U32, mode->type.bits < 32 || mode->variant & ACCUMULATES ? 3 : 2);
    decoder->op.execute = video;
}
