// Tells operators apart in a way that survives rebuilds, moved lines and address randomisation.
//
// Operators with one name and one source stack are one *use* of that name, whether they are in
// several processes, in an unrolled loop or in a graph. Uses are numbered in the order of their
// first calls, which stays the same when lines and addresses do not.
#ifndef FIRSTNAN_REPORTS_MODEL_IDENTITY_H
#define FIRSTNAN_REPORTS_MODEL_IDENTITY_H

#include "reports/model/report.h"

typedef struct {
    size_t nth, count; // from 1, and out of how many
} Ordinal;

typedef struct {
    size_t first;      // the index of the first operator of this use
    Ordinal by_name;   // among the uses of its name
    Ordinal by_caller; // among those that the same function makes
} Identity;

// One for each operator, to be freed. NULL when memory runs out.
Identity *identities_make(const Report *report);

// The function that makes the operator's calls, or NULL if its stack is not resolved.
const char *operator_caller(const Operator *op);

// Adds the frame's place in the source, or in its module if that is unknown.
uint64_t digest_frame(uint64_t digest, const Frame *frame);

// A digest of name, caller and ordinal.
uint64_t operator_fingerprint(const Operator *op, const Identity *identity);

// That, with the value and its cause.
uint64_t finding_fingerprint(const Report *report, const Identity *identities,
                             const Finding *finding);

#endif
