// Says which operators of a run are which of its baseline's.
#ifndef FIRSTNAN_REPORTS_GATE_PAIRING_H
#define FIRSTNAN_REPORTS_GATE_PAIRING_H

#include "reports/gate/identity.h"

typedef struct {
    const Report *report;
    Identity *identities;
    uint64_t *keys; // for each operator; equal on both sides for the same use
} PairedReport;

typedef struct {
    PairedReport run, baseline;
} Pairing;

// False when memory runs out. The pairing must be freed either way.
bool pairing_make(Pairing *pairing, const Report *run, const Report *baseline);
void pairing_free(Pairing *pairing);

#endif
