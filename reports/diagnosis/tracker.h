// Turns observations of a run into a report: each operator's figures, and the origins of NaN and
// Inf with their causes and fates. It knows nothing of CUDA. What is false ran out of memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_TRACKER_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_TRACKER_H

#include "reports/diagnosis/episodes.h"
#include "reports/diagnosis/memory.h"
#include "reports/diagnosis/narrowed_masks.h"
#include "reports/diagnosis/steps.h"

// What an operator's earlier calls say about its next.
typedef struct {
    uint64_t clean_at; // the sequence of the latest that wrote only finite values
    NarrowedMask mask;
} Past;

// Zeroed but for its report, it is new. The caller adds the report's operators.
typedef struct {
    Report report;
    StepClock clock;
    Memory memory;
    Episodes episodes;
    LIST(Past) pasts; // by operator
} Tracker;

// These two come as the program queues its work.
bool tracker_count_call(Tracker *tracker, size_t operator_index, CallId *id);
void tracker_mark_step(Tracker *tracker, StepSource source);

// Whether to look closely at this call: its operator's first, one that may explain a finding, or
// one that may narrow a mask.
bool tracker_wants_detail(Tracker *tracker, CallId id);

// These two come as the device finishes it, causes before their effects.
bool tracker_add(Tracker *tracker, const CallResult *result);
bool tracker_transfer(Tracker *tracker, Transfer transfer, uint64_t sequence);

// Brings the report's findings, warnings and steps up to date, as if the run ended here.
bool tracker_conclude(Tracker *tracker);

void tracker_free(Tracker *tracker);

#endif
