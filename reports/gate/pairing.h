// Matches the operators of a run with those of its baseline.
#ifndef FIRSTNAN_REPORTS_GATE_PAIRING_H
#define FIRSTNAN_REPORTS_GATE_PAIRING_H

#include "reports/model/identity.h"

typedef struct {
    const Report *report;
    Identity *identities;
    uint64_t *keys; // for each operator; equal on both sides for the same use
} PairedReport;

// Counts of uses.
typedef struct {
    size_t in_run, in_baseline;
    size_t paired;         // of the run's
    size_t by_fingerprint; // those of them that were paired by fingerprint, and not by name alone
} Overlap;

typedef struct {
    PairedReport run, baseline;
    Overlap overlap;
} Pairing;

// Returns false when memory runs out. The pairing must be freed either way.
bool pairing_make(Pairing *pairing, const Report *run, const Report *baseline);
void pairing_free(Pairing *pairing);

#endif
