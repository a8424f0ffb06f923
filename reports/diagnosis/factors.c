#include "reports/diagnosis/factors.h"

#include <math.h>
#include <sys/param.h>

enum {
    LEAST_CONSTANT_SCALE = 16
};

// A scaler backs off to a share of its scale that lies between these.
static const double highest_ratio = 0.8, lowest_ratio = 0x1p-16;

// A halving is never stray, since the overflow may have been on another rank. A tensor that sinks
// slowly is data, but an argument may be a scale with a changing count of tokens folded in.
// A loss or a norm falls too, but not by a power of two, nor twice by the same ratio.
static void note_fall(Factor *factor, const Factors *all, double value, uint64_t sequence) {
    bool is_steep = value <= factor->value * highest_ratio;
    double ratio = value / factor->value;
    int exponent;
    bool is_exact = frexp(ratio, &exponent) == 0.5 || fabs(ratio - factor->last_ratio) < 1e-6;
    factor->last_ratio = ratio;
    if (is_steep && ratio >= lowest_ratio && (is_exact || !factor->is_tensor) &&
        all->trouble_at >= factor->changed_at) {
        uint64_t wait = sequence - MIN(sequence, factor->changed_at);
        factor->longest_wait = MAX(factor->longest_wait, wait);
        factor->fell_at = sequence;
        factor->fell_from = factor->changed_at;
        factor->fell_after = all->trouble_at;
        factor->falls += factor->value > 1;
    } else if (2 * value != factor->value && (is_steep || factor->is_tensor)) {
        factor->stray_falls++;
    }
}

static FactorKind kind_of(const Factor *factor) {
    if (factor->is_data) {
        return FACTOR_SMALL;
    }
    if (factor->falls > factor->stray_falls) {
        return FACTOR_FALLING;
    }
    bool is_steady = !factor->is_tensor || factor->stray_falls == 0;
    if (factor->least >= LEAST_CONSTANT_SCALE && is_steady) {
        return FACTOR_CONSTANT;
    }
    return factor->peak > 1 ? FACTOR_POSSIBLE : FACTOR_SMALL;
}

bool factor_note(Factor *factor, Factors *all, double value, uint64_t sequence) {
    double size = fabs(value), last = fabs(factor->value);
    if (!isfinite(value) || (value == 0 && factor->is_tensor)) {
        return false;
    }
    factor->first_seen_at = factor->first_seen_at ? factor->first_seen_at : sequence;
    if (value >= 0 && size < last) {
        note_fall(factor, all, value, sequence);
    }
    factor->changed_at = size != last ? sequence : factor->changed_at;
    factor->value = value;
    factor->least = factor->first_seen_at == sequence ? value : fmin(factor->least, value);
    factor->peak = fmax(factor->peak, value);

    FactorKind was = factor->kind;
    factor->kind = kind_of(factor);
    if (factor->kind != FACTOR_FALLING) {
        all->scale = all->scale == factor ? NULL : all->scale;
    } else if (!all->scale || factor->peak > all->scale->peak) {
        all->scale = factor;
    }
    return factor->kind != was || factor == all->scale;
}
