// Growth is steady when the logarithm of the magnitude follows a line that does not flatten, over
// the whole run or its later half. Sums and counters grow too, but their logarithms flatten.
#include "reports/diagnosis/growth.h"

#include <math.h>
#include <stdlib.h>

#include "reports/model/float_format.h"

enum {
    FEWEST_POINTS = 8,
    NEAR_STEPS = 10000,
    REACH = 10, // how many times its own length a trend is trusted beyond that
    WARNING_LIMIT = 32
};

static const double least_fit = 0.85;     // of the line: the square of the correlation
static const double least_lasting = 0.75; // the later rise over the earlier
static const double least_doublings = 2;  // in the whole run; its later half must show one more

static double mean(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum / (double)count;
}

// Returns the slope in doublings for each point, or 0 if the growth is not steady.
static double steady_slope(const double *logs, size_t count, double doublings) {
    if (count < FEWEST_POINTS || logs[count - 1] - logs[0] < doublings) {
        return 0;
    }
    double centre = (double)(count - 1) / 2, level = mean(logs, count), xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        double x = (double)i - centre, y = logs[i] - level;
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    size_t third = count / 3;
    double early = mean(logs, third), late = mean(logs + count - third, third);
    double middle = mean(logs + third, count - 2 * third);
    bool lasts = late - middle >= least_lasting * (middle - early);
    return xy > 0 && xy * xy >= least_fit * xx * yy && lasts ? xy / xx : 0;
}

// Takes the logarithms of the latest points that have a magnitude. An output that has already held
// NaN or Inf gets no warning, and so gives none.
static size_t take_logs(const History *history, double *logs) {
    size_t count = 0;
    for (size_t i = 0; i < history->count; i++) {
        if (history->bad_calls[i] > 0) {
            return 0;
        }
        if (history->figures[i].absmax > 0) {
            logs[count++] = log2(history->figures[i].absmax);
        } else if (i + 1 < history->count) {
            count = 0;
        }
    }
    return count;
}

static bool find_growth(const Output *output, Warning *warning) {
    const History *history = &output->history;
    double logs[HISTORY_POINTS] = {0};
    size_t count = take_logs(history, logs), points = count;
    double slope = steady_slope(logs, points, least_doublings);
    if (slope == 0) {
        points = count / 2;
        slope = steady_slope(logs + count - points, points, least_doublings + 1);
    }
    if (slope == 0) {
        return false;
    }
    uint32_t first = history->steps[history->count - points];
    uint32_t last = history->steps[history->count - 1];
    warning->counts_in_calls = first == 0 || last <= first;
    double per_point = warning->counts_in_calls ? (double)history->calls_per_point
                                                : (double)(last - first) / (double)(points - 1);
    warning->magnitude = exp2(logs[count - 1]);
    warning->doubles_in = per_point / slope;
    warning->left = format_headroom_bits(output->dtype, warning->magnitude) * warning->doubles_in;
    return warning->left <= fmax(NEAR_STEPS, REACH * per_point * (double)points);
}

// Keeps the most urgent warnings. Among equals the earlier operator leads, since it feeds the
// later.
static bool add_warning(Report *report, Warning warning) {
    if (report->warnings.count < WARNING_LIMIT) {
        if (!LIST_APPEND(&report->warnings)) {
            return false;
        }
    } else if (warning.left >= report->warnings.items[WARNING_LIMIT - 1].left) {
        return true;
    }
    Warning *place = &report->warnings.items[report->warnings.count - 1];
    for (; place > report->warnings.items && place[-1].left > warning.left; place--) {
        *place = place[-1];
    }
    *place = warning;
    return true;
}

bool growth_warn(Report *report) {
    report->warnings.count = 0;
    for (size_t i = 0; i < report->operators.count; i++) {
        const Operator *op = &report->operators.items[i];
        for (size_t j = 0; j < op->outputs.count; j++) {
            Warning warning = {.operator_index = i, .output_index = j};
            if (find_growth(&op->outputs.items[j], &warning) && !add_warning(report, warning)) {
                return false;
            }
        }
    }
    return true;
}
