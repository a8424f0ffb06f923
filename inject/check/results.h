// Reads a published record into the tracker's terms.
#ifndef FIRSTNAN_INJECT_CHECK_RESULTS_H
#define FIRSTNAN_INJECT_CHECK_RESULTS_H

#include "inject/check/queued_op.h"
#include "inject/journal/journal.h"
#include "kernels/probe.h"

// `contested` has a bit for each output that another stream may have written meanwhile.
void queued_op_report(const QueuedOp *queued, const Record *record, uint32_t contested);

// For a probed op whose record will never arrive, though its alarm did.
void queued_op_report_alarm(const QueuedOp *queued, uint64_t alarm);

#endif
