// Turns a record that the device has published into a CallResult, with the help of the op's method.
// The result goes next to recorder/recorder.h, which passes it to the rules in reports/diagnosis/.
#ifndef FIRSTNAN_INJECT_QUEUE_RESULTS_H
#define FIRSTNAN_INJECT_QUEUE_RESULTS_H

#include "inject/queue/queued_op.h"
#include "inject/recorder/recorder.h"

static inline bool output_is_bad(const Record *record, size_t index) {
    return record->bad_calls > 0 && has_bit(record->bad_outputs, index);
}

// `contested` has a bit for each output that another stream may have written meanwhile.
void results_report(const QueuedOp *queued, const Record *record, uint32_t contested);

#endif
