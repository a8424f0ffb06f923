// Numbers filed under digests: add them all, sort once, then look them up.
#ifndef FIRSTNAN_REPORTS_GATE_FIGURES_H
#define FIRSTNAN_REPORTS_GATE_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

#include "reports/list.h"

typedef struct {
    uint64_t key;
    double value;
} Figure;

typedef struct {
    LIST(Figure) all;
    bool failed; // memory ran out
} Figures;

void figures_add(Figures *figures, uint64_t key, double value);

// Keeps only the least value under each key.
void figures_sort(Figures *figures);

// Keeps their sum instead.
void figures_sort_and_sum(Figures *figures);

// NULL when there is none.
Figure *figures_find(const Figures *figures, uint64_t key);

// False if memory ever ran out.
bool figures_free(Figures *figures);

#endif
