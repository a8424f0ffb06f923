// Reading and writing rows, and the macros that turn an expression for one lane into a handler.
#ifndef FIRSTNAN_SIM_PTX_LANES_H
#define FIRSTNAN_SIM_PTX_LANES_H

#include "tests/sim/ptx/machine/machine.h"

// Compiles a function for each level of x86-64; the loader picks the best that the CPU has. The
// sanitizers are not yet running when it does, so they get the plain version.
#if !defined(__x86_64__) || defined(__clang__) || defined(__SANITIZE_THREAD__) ||                  \
    defined(__SANITIZE_ADDRESS__)
#define VECTORISED
#elif __GNUC__ >= 12
// gcc 12 mistakes the address of such a function for that of a local variable.
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#endif

#define ALL_LANES UINT32_MAX

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is being declared
#define FOR_ALL_LANES(lane) for (uint64_t lane = 0; lane < WARP_SIZE; lane++)

#define FOR_EACH_LANE(lane, lanes)                                                                 \
    for (unsigned lane##s_left = (lanes), lane = 0;                                                \
         lane##s_left && (lane = lanes_first(lane##s_left), true);                                 \
         lane##s_left &= lane##s_left - 1)

// `expression` sees the instruction's `mode`, the lane as `i`, and its inputs as `a` to `d`.
#define COMPUTE_LANES(LOOP, target, expression)                                                    \
    const Mode mode = op->mode;                                                                    \
    const uint64_t *in[] = {row_read(warp, op->in[0]), row_read(warp, op->in[1]),                  \
                            row_read(warp, op->in[2]), row_read(warp, op->in[3])};                 \
    LOOP {                                                                                         \
        uint64_t a = in[0][i], b = in[1][i], c = in[2][i], d = in[3][i];                           \
        (void)mode, (void)a, (void)b, (void)c, (void)d;                                            \
        (target)->lane[i] = (expression);                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

// Computes idle lanes too, with vector instructions, so the expression must be safe on garbage.
#define LANEWISE(name, expression)                                                                 \
    VECTORISED static void name(Warp *warp, const Instruction *op, Lanes lanes) {                  \
        Row result;                                                                                \
        COMPUTE_LANES(FOR_ALL_LANES(i), &result, expression)                                       \
        row_write(warp, op->out[0], &result, lanes);                                               \
    }

// Computes the active lanes one at a time.
#define LANE_BY_LANE(name, expression)                                                             \
    static void name(Warp *warp, const Instruction *op, Lanes lanes) {                             \
        Row *result = row_of_register(warp, op->out[0]);                                           \
        COMPUTE_LANES(FOR_EACH_LANE(i, lanes), result, expression)                                 \
    }

INLINE unsigned lanes_first(Lanes lanes) {
    return (unsigned)__builtin_ctz(lanes);
}

INLINE unsigned lanes_count(Lanes lanes) {
    return (unsigned)__builtin_popcount(lanes);
}

INLINE Lanes lane_bit(unsigned lane) {
    return UINT32_C(1) << lane;
}

// The lanes in which a predicate holds.
INLINE Lanes lanes_where(const uint64_t *predicate) {
    uint64_t lanes = 0;
    FOR_ALL_LANES(lane) {
        lanes |= (predicate[lane] & 1) << lane;
    }
    return (Lanes)lanes;
}

INLINE const uint64_t *row_read(const Warp *warp, Operand operand) {
    return warp->banks[operand.bank][operand.index].lane;
}

INLINE Row *row_of_register(Warp *warp, Operand operand) {
    return &warp->banks[BANK_REGISTER][operand.index];
}

INLINE void row_merge(Row *restrict target, const Row *restrict values, Lanes lanes) {
    FOR_ALL_LANES(lane) {
        uint64_t taken = 0 - ((uint64_t)lanes >> lane & 1);
        target->lane[lane] = (values->lane[lane] & taken) | (target->lane[lane] & ~taken);
    }
}

INLINE void row_write(Warp *warp, Operand operand, const Row *values, Lanes lanes) {
    Row *target = row_of_register(warp, operand);
    if (lanes == warp->alive) {
        FOR_ALL_LANES(lane) {
            target->lane[lane] = values->lane[lane];
        }
    } else {
        row_merge(target, values, lanes);
    }
}

INLINE void row_fill(Warp *warp, Operand operand, uint64_t value, Lanes lanes) {
    Row values;
    FOR_ALL_LANES(lane) {
        values.lane[lane] = value;
    }
    row_write(warp, operand, &values, lanes);
}

#endif
