#include "reports/gate/figures.h"

#include <math.h>
#include <stdlib.h>

void figures_add(Figures *figures, uint64_t key, double value) {
    Figure *figure = LIST_APPEND(&figures->all);
    if (figure) {
        *figure = (Figure){key, value};
    } else {
        figures->failed = true;
    }
}

static int compare_keys(const void *left, const void *right) {
    const Figure *a = left;
    const Figure *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static void sort_and_combine(Figures *figures, bool adds) {
    Figure *items = figures->all.items;
    if (!items) {
        return;
    }
    qsort(items, figures->all.count, sizeof *items, compare_keys);
    size_t last = 0;
    for (size_t i = 1; i < figures->all.count; i++) {
        if (items[i].key == items[last].key) {
            items[last].value =
                adds ? items[last].value + items[i].value : fmin(items[last].value, items[i].value);
        } else {
            items[++last] = items[i];
        }
    }
    figures->all.count = last + 1;
}

void figures_sort(Figures *figures) {
    sort_and_combine(figures, false);
}

void figures_sort_and_sum(Figures *figures) {
    sort_and_combine(figures, true);
}

Figure *figures_find(const Figures *figures, uint64_t key) {
    if (!figures->all.items) {
        return NULL;
    }
    return bsearch(&(Figure){.key = key}, figures->all.items, figures->all.count, sizeof(Figure),
                   compare_keys);
}

bool figures_free(Figures *figures) {
    bool was_whole = !figures->failed;
    free(figures->all.items);
    *figures = (Figures){0};
    return was_whole;
}
