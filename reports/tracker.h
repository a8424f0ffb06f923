// Turns the results of checked ops into a report: each operator's figures, and the origins of NaN
// and Inf told apart from their victims. It knows nothing of CUDA.
#ifndef FIRSTNAN_REPORTS_TRACKER_H
#define FIRSTNAN_REPORTS_TRACKER_H

#include "reports/live_values.h"
#include "reports/report.h"

enum {
    TRACKER_PATH_LIMIT = 8
};

typedef struct {
    Report report;
    LiveValues live;
    uint64_t discoveries; // grows with each new finding, and each new step of a path
} Tracker;

typedef struct {
    const char *name;
    FloatFormat dtype;
    bool is_read;  // an output that the op may also read, unseen
    Extent extent; // it may be larger than what the op used, or empty when the host cannot know
} Operand;

typedef struct {
    Operand operand;
    double absmax;
    bool replaced;  // no earlier NaN or Inf is left anywhere in the operand's extent
    bool ambiguous; // stale values or another stream may have misled the counts

    // What the result's bad call wrote here. The counts are 0 when that was all finite.
    uint64_t nan, pos_inf, neg_inf;
    uint64_t first_index, elements;
    Extent bad_extent;
    const char *bad_name; // when the addresses tell more than the operand's name does
    SourceLine source;    // borrowed
} OutputResult;

// One call of an operator, or several whose results were merged on the device.
typedef struct {
    size_t operator_index;
    Method method;
    uint64_t calls;
    uint64_t bad_calls;
    uint64_t call;     // the first bad call, else the first call
    uint64_t sequence; // that call's place among all ops
    double time;
    const Operand *inputs;
    size_t input_count;
    uint32_t bad_inputs, finite_inputs; // a bit for each that is known to be so
    const OutputResult *outputs;
    size_t output_count;
    bool complete; // these are all the floats that it may have written
} CallResult;

// False when memory ran out, and the report lacks some of the result.
bool tracker_add(Tracker *tracker, const CallResult *result);

#endif
