// The faults that can be planted in a generated trainer. The program and its test share this list.
#ifndef FIRSTNAN_TESTS_PROGRAMS_TRAINERS_FAULTS_H
#define FIRSTNAN_TESTS_PROGRAMS_TRAINERS_FAULTS_H

typedef enum {
    NO_FAULT,
    FORWARD_OVERFLOW,     // one input is too large, which no loss scale can cure
    COLLAPSE,             // the same in every step from then on
    VALIDATION_OVERFLOW,  // the same in a validation pass
    STUCK,                // from some step on, the gradient overflows at any scale
    NEVER_UPDATES,        // the same from the first step
    MISSED_OVERFLOW,      // the trainer tests only for NaN, and so updates with an Inf
    ZERO_BY_ZERO,         // the backward pass divides by an input of 0
    MASKED_BATCH,         // every sample of a batch is padding
    LITERAL_NAN,          // the loss kernel's guard stores NAN
    SWALLOWED_NAN,        // fminf hides the root of a negative number
    SWALLOWED_THEN_FATAL, // the same in the first step, and a forward overflow later
    UPLOADED_NAN,
    UPLOADED_INF,
    ZERO_EPSILON,      // Adam divides 0 by 0 for a weight that has no gradient
    UNZEROED_GRADIENT, // this needs fresh memory to hold NaN
    FAULT_COUNT
} Fault;

// `op` and `cause` are those of the origin of the damage.
static const struct {
    const char *name, *op, *cause;
} FAULTS[FAULT_COUNT] = {
    {"none", "", ""},
    {"forward_overflow", "project", "computed"},
    {"collapse", "project", "computed"},
    {"validation_overflow", "project", "computed"},
    {"stuck", "loss_gradient", "computed"},
    {"never_updates", "loss_gradient", "computed"},
    {"missed_overflow", "loss_gradient", "computed"},
    {"zero_by_zero", "weight_gradient", "computed"},
    {"masked_batch", "softmax", "computed"},
    {"literal_nan", "mean_loss", ""},
    {"swallowed_nan", "score_samples", "computed"},
    {"swallowed_then_fatal", "project", "computed"},
    {"uploaded_nan", "project", "uploaded"},
    {"uploaded_inf", "project", "uploaded"},
    {"zero_epsilon", "adam", "computed"},
    {"unzeroed_gradient", "weight_gradient", "uninitialized"},
};

#endif
