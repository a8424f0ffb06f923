// Keeps an output's magnitude over a run of any length in a fixed number of points.
#ifndef FIRSTNAN_REPORTS_HISTORY_H
#define FIRSTNAN_REPORTS_HISTORY_H

#include "reports/report.h"

// Calls count from 1 and may come in any order. A zeroed History is empty.
void history_add(History *history, uint64_t call, double absmax);

#endif
