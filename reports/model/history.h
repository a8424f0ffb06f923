// Keeps an output's magnitude over a run of any length in a fixed number of points.
#ifndef FIRSTNAN_REPORTS_MODEL_HISTORY_H
#define FIRSTNAN_REPORTS_MODEL_HISTORY_H

#include "reports/model/report.h"

typedef struct {
    uint64_t call, step;
    double absmax;
    uint64_t bad_calls;
} HistoryEntry;

// Calls count from 1 and may come in any order. A zeroed History is empty.
void history_add(History *history, HistoryEntry entry);

#endif
