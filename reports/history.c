// A history that is full is thinned: each pair of points becomes one, holding the larger.
#include "reports/history.h"

#include <math.h>

static const double no_checked_call = -1;

static void thin(History *history) {
    for (size_t i = 0; i < history->count; i += 2) {
        double second = i + 1 < history->count ? history->absmax[i + 1] : no_checked_call;
        history->absmax[i / 2] = fmax(history->absmax[i], second);
    }
    history->count = (history->count + 1) / 2;
    history->calls_per_point *= 2;
}

void history_add(History *history, uint64_t call, double absmax) {
    if (call == 0) {
        return;
    }
    if (history->calls_per_point == 0) {
        history->calls_per_point = 1;
    }
    while ((call - 1) / history->calls_per_point >= HISTORY_POINTS) {
        thin(history);
    }
    size_t point = (call - 1) / history->calls_per_point;
    while (history->count <= point) {
        history->absmax[history->count++] = no_checked_call;
    }
    history->absmax[point] = fmax(history->absmax[point], absmax);
}
