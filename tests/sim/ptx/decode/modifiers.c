// Takes an instruction's modifiers, and complains about what cannot be decoded.
#include "tests/sim/ptx/decode/decoder.h"

void decode_fail(const Decoder *decoder, const char *format, ...) {
    PtxMessage cause;
    FAILURE_FORMAT(cause, format);
    failure_raise(decoder->builder->failure, PTX_UNSUPPORTED, "PTX line %u: %.*s: %s",
                  decoder->statement->line, TEXT_ARGS(decoder->statement->spelling), cause.text);
}

void decode_require(const Decoder *decoder, bool condition, const char *complaint) {
    if (!condition) {
        decode_fail(decoder, "%s", complaint);
    }
}

static bool is_left(const Decoder *decoder, size_t modifier) {
    return !(decoder->modifiers_taken >> modifier & 1);
}

int decode_choice(Decoder *decoder, const char *words) {
    for (size_t i = 0; i < decoder->statement->modifier_count; i++) {
        int choice = is_left(decoder, i) ? text_find(decoder->statement->modifiers[i], words) : -1;
        if (choice >= 0) {
            decoder->modifiers_taken |= 1U << i;
            return choice;
        }
    }
    return -1;
}

int decode_required_choice(Decoder *decoder, const char *words) {
    int choice = decode_choice(decoder, words);
    if (choice < 0) {
        decode_fail(decoder, "needs one of: %s", words);
    }
    return choice;
}

bool decode_flag(Decoder *decoder, const char *words) {
    return decode_choice(decoder, words) >= 0;
}

int decode_opcode_among(const Decoder *decoder, const char *words) {
    return text_find(decoder->statement->opcode, words);
}

static size_t find_type(const Decoder *decoder) {
    for (size_t i = 0; i < decoder->statement->modifier_count; i++) {
        if (is_left(decoder, i) && type_named(decoder->statement->modifiers[i]).kind != KIND_NONE) {
            return i;
        }
    }
    decode_fail(decoder, "needs a type that the simulator has");
}

Type decode_peek_type(const Decoder *decoder) {
    return type_named(decoder->statement->modifiers[find_type(decoder)]);
}

Type decode_any_type(Decoder *decoder) {
    size_t index = find_type(decoder);
    decoder->modifiers_taken |= 1U << index;
    return type_named(decoder->statement->modifiers[index]);
}

Type decode_type(Decoder *decoder, const char *words) {
    if (text_find(decoder->statement->modifiers[find_type(decoder)], words) < 0) {
        decode_fail(decoder, "its type must be one of: %s", words);
    }
    return decode_any_type(decoder);
}

Space decode_space(Decoder *decoder) {
    int choice = decode_choice(decoder, "global shared local const param");
    if (choice >= 0) {
        return (Space)choice;
    }
    // Every cluster here is a single block.
    if (decode_flag(decoder, "shared::cta shared::cluster")) {
        return SPACE_SHARED;
    }
    return decode_flag(decoder, "param::entry param::func") ? SPACE_PARAM : SPACE_GENERIC;
}

unsigned decode_vector_length(Decoder *decoder) {
    return 1U << (decode_choice(decoder, "v2 v4 v8") + 1);
}

bool decode_memory_qualifiers(Decoder *decoder) {
    bool may_poll = decode_flag(decoder, "volatile relaxed acquire acq_rel cv");
    decode_flag(decoder, "weak release mmio");
    decode_flag(decoder, "cta cluster gpu sys");
    decode_flag(decoder, "ca cg cs lu wb wt");
    decode_flag(decoder, "L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
                         "L1::no_allocate");
    decode_flag(decoder, "L2::evict_normal L2::evict_first L2::evict_last");
    decode_flag(decoder, "L2::64B L2::128B L2::256B");
    decoder->has_cache_policy = decode_flag(decoder, "L2::cache_hint");
    return may_poll;
}

void decode_finish(Decoder *decoder) {
    const Statement *statement = decoder->statement;
    for (size_t i = 0; i < statement->modifier_count; i++) {
        if (is_left(decoder, i)) {
            decode_fail(decoder, "the modifier .%.*s is not supported here",
                        TEXT_ARGS(statement->modifiers[i]));
        }
    }
    decode_require(decoder, decode_peek_term(decoder) == NULL, "too many operands");
    builder_emit(decoder->builder, &decoder->op);
}
