// Keeps an output's figures over a run of any length in a fixed number of points.
#ifndef FIRSTNAN_REPORTS_MODEL_HISTORY_H
#define FIRSTNAN_REPORTS_MODEL_HISTORY_H

#include <stddef.h>

#include "reports/model/figures.h"

enum {
    HISTORY_POINTS = 32
};

// Point i covers `calls_per_point` calls, from call i * calls_per_point + 1 on.
typedef struct {
    uint64_t calls_per_point;
    size_t count;
    Figures figures[HISTORY_POINTS];    // unmeasured where none of the calls was checked
    uint32_t steps[HISTORY_POINTS];     // of each point's first call
    uint32_t bad_calls[HISTORY_POINTS]; // those that wrote NaN or Inf here, other than a mask
} History;

typedef struct {
    uint64_t call, step;
    Figures figures;
    uint64_t bad_calls;
} HistoryEntry;

// Calls count from 1 and may come in any order. A zeroed History is empty.
void history_add(History *history, HistoryEntry entry);

#endif
