// Reads the part of a record that only a twin writes.
#ifndef FIRSTNAN_INJECT_CHECK_PROBE_RESULTS_H
#define FIRSTNAN_INJECT_CHECK_PROBE_RESULTS_H

#include "inject/check/results.h"

// Fills in the inputs and gives their number, and adds to `outputs`, which have their counts.
size_t probe_read(const QueuedOp *queued, const Record *record, bool saw_all_loads,
                  InputResult *inputs, OutputResult *outputs);

// Makes the record that an alarm stands for: of one value, and of the store that wrote it. False
// if the twin has no such store.
bool probe_record_alarm(const QueuedOp *queued, uint64_t alarm, Record *record);

#endif
