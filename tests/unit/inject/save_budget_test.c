// The time spent on saving, in runs whose clock is made up.
#include "inject/recorder/save_budget.h"

#include <criterion/criterion.h>

static const double DAY = 86400;

// Gives the seconds spent on saves of that cost. A new finding comes at each tick if `is_stormy`.
static double spent_in(double duration, double cost, bool is_stormy) {
    SaveBudget budget = save_budget_start(0);
    for (long second = 0; (double)second < duration; second++) {
        double now = (double)second;
        if (save_budget_is_due(&budget, now) ||
            (is_stormy && save_budget_allows_extra(&budget, now))) {
            save_budget_spend(&budget, now, now + cost);
        }
    }
    return budget.spent;
}

Test(save_budget, a_run_of_days_spends_a_thousandth_of_its_time) {
    cr_assert_leq(spent_in(3 * DAY, 0.5, false), 3 * DAY / 1000);
    cr_assert_geq(spent_in(3 * DAY, 0.5, false), 0.5 * 3 * DAY / 601);
}

Test(save_budget, a_storm_of_findings_takes_a_hundredth) {
    cr_assert_leq(spent_in(DAY, 0.5, true), 5 + DAY / 100);
}

Test(save_budget, a_small_report_and_a_first_burst_are_always_saved_whole) {
    cr_assert_float_eq(spent_in(10000, 0.005, true), 50, 1e-6);
    cr_assert_float_eq(spent_in(10, 0.5, true), 5, 1e-6);
}
