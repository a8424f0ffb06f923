// Gives each op its training step: from the program's marks, or else from the loop that its ops
// run in. docs/reference/diagnosis.md says how that loop is chosen.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_STEPS_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_STEPS_H

#include "reports/diagnosis/observations.h"

// An operator's place in the list of recent calls. Each link is an index plus one, or 0 for none.
typedef struct {
    uint64_t first_serial, last_serial;
    size_t newer, older; // in order of their latest calls
    unsigned name_hash;
    unsigned names; // distinct ones, in the widest cycle that it has led
} Visit;

typedef struct {
    size_t head;          // the operator that begins each step
    unsigned names;       // distinct ones in a step; 0 when there is no loop
    unsigned inner_names; // those in an inner loop that has the same head
    uint64_t step_began, last_length, longest;
    uint64_t reading_steps, irregular_steps;
    bool is_unclear;
} Loop;

// A zeroed clock is new.
typedef struct {
    StepBasis basis;
    uint64_t serial, step;
    uint64_t numbered_at;  // the first serial under the present numbering
    uint64_t first_serial; // of step 1
    uint64_t marked_at, read_at;
    unsigned ties;
    Loop loop;
    size_t newest;
    LIST(Visit) visits; // by operator
} StepClock;

// Returns false when memory runs out. This and steps_mark may number the steps afresh, which
// changes `numbered_at`.
bool steps_count(StepClock *clock, size_t operator_index, const char *name, Moment *moment);
void steps_mark(StepClock *clock, StepBasis basis);

// Notes that the host has read from the device. It does so once a step, and seldom once a layer.
void steps_note_host_read(StepClock *clock);

// The moment's step under the present numbering, or 0 if it is in no step.
uint64_t steps_of(const StepClock *clock, Moment moment);

// Just after the steps were numbered afresh: 1 if the operator ran in the first step, else 0.
uint64_t steps_of_earlier_calls(const StepClock *clock, size_t operator_index);

// Returns false while the supposed steps may yet turn out to be the layers of one step.
bool steps_are_settled(const StepClock *clock);

void steps_free(StepClock *clock);

#endif
