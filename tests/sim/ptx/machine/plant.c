// The NaN goes into the register of the first float stored, so that code which checks what it
// stores sees it too, and into every later float stored at that address, so that it survives.
//
// Half and bf16 values, and floats inside structs, are stored by integer instructions, and under -G
// they pass through calls and local memory first. So the evidence is the value itself: a store
// holds a float if its type says so, or if the thread has just used the same bits as one.
#include "tests/sim/ptx/machine/plant.h"

enum {
    HISTORY_DEPTH = 64
};

struct FloatHistory {
    Row values[HISTORY_DEPTH];
    Type types[HISTORY_DEPTH];
    Lanes lanes[HISTORY_DEPTH];
    uint64_t count;
};

// Where the NaN is to be.
struct Planter {
    unsigned char *bytes;
    unsigned size; // 0 while there is no such place
    // False for a last resort, which is changed only in memory, at the end: a literal, which has no
    // register, or an untyped zero, which matches too easily.
    bool is_in_register;
};

void plant_prepare(Launch *launch) {
    launch->planter = ARENA_NEW(&launch->arena, Planter, 1);
}

static void remember(Warp *warp, Operand operand, Type type, Lanes lanes) {
    if (type.kind != KIND_FLOAT || type.bits % 8 != 0 || operand.bank != BANK_REGISTER) {
        return;
    }
    if (!warp->history) {
        warp->history = ARENA_NEW(&warp->launch->arena, FloatHistory, 1);
    }
    FloatHistory *history = warp->history;
    size_t slot = history->count++ % HISTORY_DEPTH;
    history->values[slot] = *row_of_register(warp, operand);
    history->types[slot] = type;
    history->lanes[slot] = lanes;
}

void plant_note_inputs(Warp *warp, const Instruction *op, Lanes lanes) {
    Type type = op->mode.source.kind == KIND_NONE ? op->mode.type : op->mode.source;
    for (unsigned i = 0; i < op->in_count && i < 2; i++) {
        remember(warp, op->in[i], type, lanes);
    }
}

void plant_note_result(Warp *warp, const Instruction *op, Lanes lanes) {
    remember(warp, op->out[0], op->mode.type, lanes);
}

// The size of the float that the low end of `size` bytes was lately used as, or 0.
static unsigned recall(const FloatHistory *history, unsigned lane, uint64_t value, unsigned size) {
    for (uint64_t age = 1; history && age <= history->count && age <= HISTORY_DEPTH; age++) {
        size_t slot = (history->count - age) % HISTORY_DEPTH;
        Type type = history->types[slot];
        unsigned width = type.bits / 8U;
        uint64_t stored = value & type_mask(type);
        bool may_be_integer_zero = stored == 0 && (width != size || width > 2);
        if (!(history->lanes[slot] & lane_bit(lane)) || width > size || may_be_integer_zero) {
            continue;
        }
        for (unsigned element = 0; element < type.elements; element++) {
            uint64_t used = history->values[slot].lane[lane] >> (element * type.bits);
            if ((used & type_mask(type)) == stored) {
                return width;
            }
        }
    }
    return 0;
}

static uint64_t nan_of_size(unsigned size) {
    return low_bits(8 * size - 1);
}

// Looks at what a lane is about to store `offset` bytes in, and makes it a NaN if it can.
static Planter try_to_plant(Warp *warp, const Instruction *op, const Located *located,
                            unsigned lane, size_t offset) {
    Type type = op->mode.type;
    Operand operand = op->in[offset / type_bytes(type)];
    unsigned skipped = offset % type_bytes(type);
    uint64_t value = row_read(warp, operand)[lane] >> 8 * skipped;
    bool is_typed = type.kind == KIND_FLOAT;
    Planter place = {.bytes = located->bytes[lane] + offset};
    if (is_typed) {
        place.size = skipped % (type.bits / 8U) ? 0 : type.bits / 8U;
    } else if (op->mode.holds_any_type) {
        place.size = recall(warp->history, lane, value, type_bytes(type) - skipped);
    }
    uint64_t mask = low_bits(8 * place.size);
    place.is_in_register =
        place.size && operand.bank == BANK_REGISTER && (is_typed || value & mask);
    if (place.is_in_register) {
        row_of_register(warp, operand)->lane[lane] ^= ((value & mask) ^ nan_of_size(place.size))
                                                      << 8 * skipped;
    }
    return place;
}

void plant_before_store(Warp *warp, const Instruction *op, const Located *located) {
    Planter *planter = warp->launch->planter;
    size_t stored_bytes = (size_t)type_bytes(op->mode.type) * op->in_count;
    unsigned char *chosen = planter->bytes;
    FOR_EACH_LANE(lane, planter->size ? located->global : 0) {
        size_t offset = (uintptr_t)chosen - (uintptr_t)located->bytes[lane];
        if (offset < stored_bytes) {
            *planter = try_to_plant(warp, op, located, lane, offset);
        }
    }
    FOR_EACH_LANE(lane, located->global) {
        if (planter->is_in_register) {
            break;
        }
        Planter place = try_to_plant(warp, op, located, lane, 0);
        *planter = place.size ? place : *planter;
    }
    // The lanes after the chosen one may store to its address as well.
    FOR_EACH_LANE(lane, planter->bytes != chosen && planter->is_in_register ? located->global : 0) {
        if (located->bytes[lane] == planter->bytes) {
            try_to_plant(warp, op, located, lane, 0);
        }
    }
}

bool plant_finish(const Launch *launch) {
    const Planter *planter = launch->planter;
    if (planter->size) {
        access_write(planter->bytes, planter->size, nan_of_size(planter->size));
    }
    return planter->size > 0;
}
