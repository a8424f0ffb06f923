#include "inject/recorder/save_budget.h"

#include <math.h>

static const double SHORTEST_PERIOD = 2, LONGEST_PERIOD = 600;
static const double SHARE_OF_AGE = 0.05; // that a killed run's figures may lag by
static const double PERIODIC_SHARE = 0.005, WHOLE_SHARE = 0.01; // of the run's time
static const double ADVANCE = 5; // for the findings that come in a burst
static const double NEGLIGIBLE_COST = 0.01;

SaveBudget save_budget_start(double now) {
    return (SaveBudget){.began = now, .last_start = now};
}

void save_budget_spend(SaveBudget *budget, double start, double end) {
    budget->last_start = start;
    budget->last_cost = end - start;
    budget->spent += budget->last_cost;
}

// Ranks wait for each other, so their pauses add up, and a long run should make few.
bool save_budget_is_due(const SaveBudget *budget, double now) {
    double by_age = fmin(SHARE_OF_AGE * (now - budget->began), LONGEST_PERIOD);
    double period = fmax(fmax(SHORTEST_PERIOD, by_age), budget->last_cost / PERIODIC_SHARE);
    return now >= budget->last_start + period;
}

bool save_budget_allows_extra(const SaveBudget *budget, double now) {
    return budget->last_cost < NEGLIGIBLE_COST ||
           budget->spent + budget->last_cost <= ADVANCE + WHOLE_SHARE * (now - budget->began);
}
