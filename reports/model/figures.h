// An output's figures: what is measured of its finite values, in one call or in many. The struct
// travels whole from where a record is read to the JSON and the trace.
//
// To add a figure, give it a field here, and teach figures_combine to merge it. On the device, it
// needs a place in kernels/record.h, and the scan, the twin and the flush must measure it. Read it
// in inject/queue/results.c, and add its key to json/write.c, json/read.c and the schema. The
// tracker and the history carry it without a change.
#ifndef FIRSTNAN_REPORTS_MODEL_FIGURES_H
#define FIRSTNAN_REPORTS_MODEL_FIGURES_H

#include "kernels/formats.h"

// Zeroed, these are the figures of an output that held only zeros.
typedef struct {
    double absmax; // the largest finite magnitude
} Figures;

// The figures of no call at all. Combining them with others gives those others.
static inline Figures figures_unmeasured(void) {
    return (Figures){.absmax = -1};
}

static inline bool figures_are_measured(Figures figures) {
    return figures.absmax >= 0;
}

// The figures of two sets of calls together. This runs for every output of every op.
static inline Figures figures_combine(Figures a, Figures b) {
    return (Figures){.absmax = a.absmax > b.absmax ? a.absmax : b.absmax};
}

// How often the values can double before one passes the format's limit. Infinite for zeros.
double figures_headroom_bits(Figures figures, FloatFormat format);

// Whether some value is within a few doublings of the format's limit.
bool figures_near_limit(Figures figures, FloatFormat format);

#endif
