// Reads the part of a record that only a scan writes.
#ifndef FIRSTNAN_INJECT_CHECK_SCAN_RESULTS_H
#define FIRSTNAN_INJECT_CHECK_SCAN_RESULTS_H

#include "inject/check/results.h"

enum {
    // An inferred kernel may read each of its outputs too.
    RESULT_MAX_INPUTS = 2 * OP_MAX_OPERANDS
};

uint64_t scan_older_neg_inf(const QueuedOp *queued, const Record *record, size_t output);

// Gives how many inputs it filled in.
size_t scan_read_inputs(const QueuedOp *queued, const Record *record,
                        InputResult inputs[RESULT_MAX_INPUTS]);

#endif
