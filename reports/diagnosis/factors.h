// A factor is a float argument, a library call's alpha or beta, or an input of one element. These
// rules tell from its values whether it is a loss scale.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_FACTORS_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_FACTORS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FACTOR_SMALL,    // it has never been above 1
    FACTOR_POSSIBLE, // it would be a scale if it fell
    FACTOR_CONSTANT, // it is 16 or more, and so is a scale unless it outlasts another's fall
    FACTOR_FALLING   // it falls after overflows
} FactorKind;

typedef struct {
    bool is_tensor;
    bool is_data;     // a tensor that is computed from larger ones, as a loss is
    size_t place;     // among its operator's factors, or among its inputs
    uint16_t outputs; // a bit for each that it feeds
    FactorKind kind;
    double value, peak, least, last_ratio;
    unsigned falls, stray_falls; // after a NaN or Inf, and without one
    uint64_t first_seen_at, seen_at, changed_at;
    uint64_t fell_at, fell_from, fell_after; // its latest fall, the change before, and the trouble
    uint64_t longest_wait;                   // for a fall
} Factor;

// What all of a run's factors share. A zeroed one is new.
typedef struct {
    uint64_t trouble_at; // the sequence of the latest origin that is no sentinel
    const Factor *scale; // the largest factor that falls
} Factors;

// Notes the factor's value in the call with that sequence. A value of 0 is unknown for a tensor.
// Returns true if that may change which factors are scales.
bool factor_note(Factor *factor, Factors *all, double value, uint64_t sequence);

// A few steps may run from a call site of their own, whose factor is then never seen to fall.
static inline bool factor_is_scale(const Factor *factor, const Factors *all) {
    bool outlasts_fall = all->scale && factor->first_seen_at < all->scale->fell_at &&
                         factor->seen_at > all->scale->fell_after;
    return factor->kind == FACTOR_FALLING || (factor->kind == FACTOR_CONSTANT && !outlasts_fall);
}

#endif
