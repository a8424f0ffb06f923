// Reads a published record into the tracker's terms.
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
