// Tells operators apart in a way that survives rebuilds, moved lines and address randomisation.
//
// Operators with the same name, scope and source stack are one *use* of that name, whether they are
// in several processes, in an unrolled loop or in a graph. Uses are numbered in the order of their
// first calls, which stays the same when lines and addresses change.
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
    Ordinal by_scope;  // among those that also have the same scope
} Identity;

// Returns an Identity for each operator, to be freed, or NULL when memory runs out.
Identity *identities_make(const Report *report);

// The function that makes the operator's calls, or NULL if its stack is not resolved.
const char *operator_caller(const Operator *op);

// Adds the frame's place in the source, or in its module if that is unknown.
uint64_t digest_frame(uint64_t digest, const Frame *frame);

// Adds the operator's scope. The digest stays as it is if there is none.
uint64_t digest_scope(uint64_t digest, const Operator *op);

// A digest of the name, the caller, the scope and the ordinal among the uses that share those.
uint64_t operator_fingerprint(const Operator *op, const Identity *identity);

// A digest of the operator's fingerprint, the value and its cause.
uint64_t finding_fingerprint(const Report *report, const Identity *identities,
                             const Finding *finding);

#endif
