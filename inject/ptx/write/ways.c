#include "inject/ptx/write/ways.h"

#include <inttypes.h>

#include "inject/ptx/explain/stores.h"

// A divisor whose exponent is zero counts as zero, since it may have been flushed.
static void add_poles(Emitter *emitter, const Witnesses *witnesses, const char *ways) {
    const char *has_pole = NULL;
    for (size_t i = 0; i < witnesses->count; i++) {
        const Witness *witness = &witnesses->items[i];
        PeakLayout layout = peak_layout(witness->format);
        const char *exponent = emitter_register(emitter, layout.width);
        const char *all_ones =
            job_format(emitter->job, "0x%" PRIx64, format_first_nonfinite(witness->format));
        emit(emitter, "and.b%u %s, %.*s, %s", layout.bits, exponent, SLICE(witness->term->name),
             all_ones);
        emit_test(emitter, &has_pole, "or", layout.bits == 64 ? "eq.b64" : "eq.b32", exponent,
                  witness->is_divisor ? "0" : all_ones);
    }
    if (has_pole) {
        emit_if(emitter, has_pole, "or.b32 %s, %s, %d", ways, ways, WAY_POLE);
    }
}

static void add_own(Emitter *emitter, const Totals *totals, uint32_t inputs, const char *ways) {
    const char *has_excuse = totals_test_taints(emitter, totals, inputs, NULL);
    emit_if(emitter, has_excuse ? job_format(emitter->job, "!%s", has_excuse) : NULL,
            "or.b32 %s, %s, %d", ways, ways, WAY_OWN);
}

// An atomic's result is also made from what was there before.
static void excuse_by_old(Emitter *emitter, const Words *olds, const char *at, const char *ways) {
    PeakLayout layout = peak_layout(olds->format);
    const char *old = words_pick_scalar(emitter, olds, at);
    const char *was_bad = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "shl.b%u %s, %s, 1", layout.bits, old, old);
    emit(emitter, "setp.ge.u%u %s, %s, 0x%" PRIx64, layout.bits, was_bad, old, layout.nonfinite);
    emit_if(emitter, was_bad, "and.b32 %s, %s, %d", ways, ways, ~(WAY_OWN | WAY_FRESH));
}

// A mask of the format's lowest finite value counts too: adding to it is meant to change nothing.
static void match_shadow(Emitter *emitter, const StoreDone *store, const char *scalar,
                         const char *at, const char *ways) {
    PeakLayout layout = peak_layout(store->words.format);
    const char *gap = words_pick_scalar(emitter, &store->shadows, at);
    const char *is_chosen = emitter_register(emitter, WIDTH_PREDICATE);
    emit(emitter, "sub.u%u %s, %s, %s", layout.bits, gap, scalar, gap);
    emit(emitter, "setp.le.u%u %s, %s, 0x%" PRIx64, layout.bits, is_chosen, gap,
         UINT64_C(1) << (layout.spare - 1));
    emit_if(emitter, is_chosen, "mov.b32 %s, %u", ways, store->probe->explanation->chosen_ways);
}

const char *ways_find(Emitter *emitter, const Totals *totals, const StoreDone *store,
                      const char *scalar, const char *at) {
    const Explanation *explanation = store->probe->explanation;
    const char *ways = emitter_register(emitter, WIDTH_32);
    RegisterCounts before = emitter->taken;
    emit(emitter, "mov.b32 %s, %u", ways, explanation->other_ways);
    add_poles(emitter, &explanation->witnesses, ways);
    if (explanation->may_be_own) {
        add_own(emitter, totals, explanation->inputs, ways);
    }
    if (store->olds.count) {
        excuse_by_old(emitter, &store->olds, at, ways);
    }
    if (store->shadows.count) {
        match_shadow(emitter, store, scalar, at, ways);
    }
    emitter->taken = before;
    return ways;
}
