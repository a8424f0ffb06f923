// Rations the time spent on saving whole reports. All times are in seconds.
#ifndef FIRSTNAN_INJECT_RECORDER_SAVE_BUDGET_H
#define FIRSTNAN_INJECT_RECORDER_SAVE_BUDGET_H

#include <stdbool.h>

typedef struct {
    double began;
    double spent;
    double last_start, last_cost;
} SaveBudget;

SaveBudget save_budget_start(double now);
void save_budget_spend(SaveBudget *budget, double start, double end);

// Whether it is time for a save that only brings the figures up to date.
bool save_budget_is_due(const SaveBudget *budget, double now);

// Whether there is time for a whole save in between, because of a new finding.
bool save_budget_allows_extra(const SaveBudget *budget, double now);

#endif
