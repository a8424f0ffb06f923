// atom and red. They are atomic on the host too, whose threads may share the memory.
#include "tests/sim/ptx/instructions/instructions.h"
#include "tests/sim/ptx/machine/plant.h"

#define OPERATIONS "add min max and or xor inc dec exch cas"

enum {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_EXCH,
    ATOMIC_CAS
};

static uint64_t combine_floats(Mode mode, uint64_t old, uint64_t operand) {
    Type type = mode.type;
    if (type.bits == 64) {
        return f64_bits(f64_value(old) + f64_value(operand));
    }
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 8 * type_bytes(type); shift += type.bits) {
        double x = real_widen(type, real_flush(type, old >> shift, mode.ftz));
        double y = real_widen(type, real_flush(type, operand >> shift, mode.ftz));
        double exact = mode.operation == ATOMIC_ADD   ? real_sticky_sum(x, y)
                       : mode.operation == ATOMIC_MIN ? real_minimum(x, y)
                                                      : real_maximum(x, y);
        uint64_t rounded = real_narrow(type, exact, ROUND_NEAREST_EVEN, false);
        result |= real_flush(type, rounded, mode.ftz) << shift;
    }
    return result;
}

static uint64_t combine_integers(Mode mode, uint64_t old, uint64_t operand, uint64_t replacement) {
    operand &= type_mask(mode.type);
    switch (mode.operation) {
    case ATOMIC_ADD:
        return old + operand;
    case ATOMIC_MIN:
        return type_minimum(mode.type, old, operand);
    case ATOMIC_MAX:
        return type_maximum(mode.type, old, operand);
    case ATOMIC_AND:
        return old & operand;
    case ATOMIC_OR:
        return old | operand;
    case ATOMIC_XOR:
        return old ^ operand;
    case ATOMIC_INC:
        return old >= operand ? 0 : old + 1;
    case ATOMIC_DEC:
        return old == 0 || old > operand ? operand : old - 1;
    case ATOMIC_EXCH:
        return operand;
    default:
        return old == operand ? replacement : old;
    }
}

static bool swap_if_unchanged(void *bytes, unsigned size, uint64_t old, uint64_t updated) {
    switch (size) {
    case 2:
        return __sync_bool_compare_and_swap((uint16_t *)bytes, old, updated);
    case 4:
        return __sync_bool_compare_and_swap((uint32_t *)bytes, old, updated);
    default:
        return __sync_bool_compare_and_swap((uint64_t *)bytes, old, updated);
    }
}

// True when it changed the memory.
static bool update(Warp *warp, const Instruction *op, Mode mode, unsigned lane, size_t element,
                   unsigned char *bytes) {
    unsigned size = type_bytes(mode.type);
    uint64_t operand = row_read(warp, op->in[element])[lane];
    uint64_t old = 0;
    uint64_t updated = 0;
    do {
        old = access_read(bytes, size);
        updated = mode.type.kind == KIND_FLOAT
                      ? combine_floats(mode, old, operand)
                      : combine_integers(mode, old, operand, row_read(warp, op->in[1])[lane]);
    } while (!swap_if_unchanged(bytes, size, old, updated));
    if (op->out_count) {
        row_of_register(warp, op->out[element])->lane[lane] = old;
    }
    return updated != old;
}

static void tally(Launch *launch, const unsigned char *bytes) {
    uint64_t key = (uintptr_t)bytes;
    uint64_t *count = lookup_find(launch->atomic_counts, lookup_number_key(&key));
    if (!count) {
        count = BUMP_NEW(&launch->allocator, uint64_t, 1);
        lookup_add(&launch->atomic_counts, &launch->allocator, lookup_number_key(&key), count);
    }
    launch->counters.global_atomics++;
    if (++*count > launch->counters.most_atomics_on_one_address) {
        launch->counters.most_atomics_on_one_address = *count;
    }
}

// The variant is the length of the vector.
static void atomic(Warp *warp, const Instruction *op, Lanes lanes) {
    Mode mode = op->mode;
    unsigned size = type_bytes(mode.type);
    Located located;
    access_locate(warp, &(Access){op, &op->address, size * mode.variant, true}, lanes, &located);
    if (warp->launch->planter && mode.type.kind == KIND_FLOAT) {
        plant_before_store(warp, op, &located);
    }
    bool changed = false;
    FOR_EACH_LANE(lane, lanes) {
        bool is_global = located.global & lane_bit(lane);
        mode.ftz = is_global && mode.type.bits == 32; // shared memory keeps subnormals
        for (size_t element = 0; element < mode.variant; element++) {
            changed |= update(warp, op, mode, lane, element, located.bytes[lane] + element * size);
        }
        if (is_global) {
            tally(warp->launch, located.bytes[lane]);
        }
    }
    warp->polls += !changed && op->out_count > 0;
}

void atomic_decode(Decoder *decoder) {
    Instruction *op = &decoder->op;
    Mode *mode = &op->mode;
    mode->type = decode_type(decoder, BIT_TYPES " u32 u64 s32 s64 " FLOAT_TYPES);
    const char *operations = OPERATIONS;
    if (mode->type.kind == KIND_FLOAT) {
        operations = mode->type.bits == 16 ? "add min max" : "add";
    }
    mode->operation = (uint8_t)decode_required_choice(decoder, operations);
    mode->variant = (uint8_t)decode_vector_length(decoder);
    if (mode->type.bits == 16) {
        decode_flag(decoder, "noftz");
    }
    decode_memory_qualifiers(decoder);
    if (decode_opcode_among(decoder, "red atom")) {
        decode_output_vector(decoder, mode->variant);
    }
    op->address = decode_address(decoder, decode_space(decoder));
    decode_input_vector(decoder, mode->type, mode->variant);
    if (mode->operation == ATOMIC_CAS) {
        decode_input(decoder, mode->type);
    }
    op->execute = atomic;
}
