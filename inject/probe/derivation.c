#include "inject/probe/derivation.h"

#include "kernels/probe.h"

_Static_assert(HAS_NAN == 1 && HAS_POS_INF == 2 && HAS_NEG_INF == 4,
               "a trait's kinds are a ValueSet");

ValueSet derivation_loaded_values(uint32_t loaded, size_t input) {
    static const ValueSet values[] = {[LOADED_POS_INF] = HAS_POS_INF,
                                      [LOADED_NEG_INF] = HAS_NEG_INF,
                                      [LOADED_ANYTHING] = HAS_ANY};
    return values[loaded >> input * LOADED_BITS & LOADED_ANYTHING];
}

static ValueSet values_by(uint32_t traits, uint32_t trait) {
    return traits / trait & HAS_ANY;
}

// Returns the non-finite values that the launch may have loaded from the inputs that the output is
// made from.
static ValueSet find_brought(uint32_t made_from, uint32_t loaded) {
    ValueSet brought = made_from & TWIN_FROM_UNSEEN ? HAS_ANY : 0;
    for (size_t i = 0; i < PROBE_MAX_INPUTS; i++) {
        brought |= made_from >> i & 1 ? derivation_loaded_values(loaded, i) : 0;
    }
    return brought;
}

// The values that some store may have chosen.
static ValueSet find_sentinels(uint32_t traits) {
    return values_by(traits, TRAIT_CHOSEN) | values_by(traits, TRAIT_CHOSEN_OR_PASSED) |
           values_by(traits, TRAIT_NARROWED);
}

// What a kernel reloads of its own bad values is not brought in. An infinity that it makes from one
// of the same sign came about as that one did.
//
// A finite argument that becomes +Inf in half is a loss scale more often than a mask.
Derivation derivation_judge(const TwinOperand *output, uint32_t traits, ValueSet written,
                            uint32_t loaded, bool has_nonfinite_argument) {
    if (traits == TRAITS_UNKNOWN) {
        return (Derivation){0};
    }
    ValueSet first = find_sentinels(traits) | values_by(traits, TRAIT_UNCHOSEN); // not reloaded
    ValueSet brought = find_brought(output->made_from & ~(first ? output->reloads : 0), loaded);
    ValueSet carried = brought ? 0 : first & HAS_INF & ~values_by(traits, TRAIT_OWN);
    ValueSet too_large =
        has_nonfinite_argument ? 0 : values_by(traits, TRAIT_NARROWED) & HAS_POS_INF;
    ValueSet others = too_large | values_by(traits, TRAIT_UNCHOSEN) |
                      (values_by(traits, TRAIT_RELOADED) & ~carried) |
                      (brought ? values_by(traits, TRAIT_CHOSEN_OR_PASSED) : 0);
    ValueSet own = too_large | (others & values_by(traits, brought ? TRAIT_OWN : TRAIT_FRESH));
    ValueSet poles = values_by(traits, TRAIT_POLE);
    ValueSet masks =
        output->adds_lowest && !(brought & HAS_NEG_INF) ? own & HAS_NEG_INF & ~poles : 0;
    others &= ~masks;
    own &= ~masks;
    ValueSet infinities = others & HAS_INF;
    return (Derivation){
        .chosen = written & ~others,
        .own = has_nonfinite_argument ? 0 : own,
        .overflowed = !has_nonfinite_argument && !(poles & infinities) &&
                      (too_large || (values_by(traits, TRAIT_OVERFLOW) & infinities)),
        .is_copy = others && !own && !values_by(traits, TRAIT_ALTERED),
        .nan_of_overflow = !has_nonfinite_argument && !output->may_be_invalid &&
                           (own & HAS_NAN & values_by(traits, TRAIT_OVERFLOW) & ~poles),
        .is_log_of_zero = output->has_only_log_poles && (poles & infinities),
        .has_pole = poles != 0,
        .maybe_chosen = masks | (find_sentinels(traits) & ~too_large)};
}

bool derivation_found_target_bad(const TwinOperand *output, uint32_t traits) {
    return output->is_atomic && traits != TRAITS_UNKNOWN && !values_by(traits, TRAIT_FRESH) &&
           !values_by(traits, TRAIT_CHOSEN) && !values_by(traits, TRAIT_NARROWED);
}
