// All of a run's episodes. Those whose values are gone merge into one for each kind, so their
// number grows with the operators and not with the calls. The functions that add something return
// false or NULL when they run out of memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H

#include "reports/diagnosis/episode.h"
#include "reports/diagnosis/flow.h"
#include "reports/diagnosis/steps.h"

// A zeroed one is empty.
typedef struct {
    LIST(Producer *) producers; // by operator
    uint64_t step;              // the latest that a result came from
    bool step_is_bad;
    uint64_t last_clean_step;
    bool fails_on_notes;
    Finding provisional;    // stands in for a result that has not come, if its `call` is not 0
    uint64_t discoveries;   // grows with each change that a reader of the report must not miss
    uint64_t certainties;   // grows with each new kind of certain error that is not accepted
    uint64_t harmless_news; // counts the news of masks
    bool (*may_be_accepted)(const Finding *finding); // by a suppression; optional
} Episodes;

typedef struct {
    Cause cause;
    BadValue value;
    Intent intent;
    NodeId node;
    bool is_overflow, may_be_overflow;
    bool is_copy;    // of a value that it loaded
    bool is_bare;    // its output holds nothing finite
    OpCall sentinel; // the origin of the one that it was made from
} Origin;

// Returns NULL if the operator has never been an origin.
static inline Producer *episodes_producer(const Episodes *episodes, size_t operator_index) {
    return operator_index < episodes->producers.count ? episodes->producers.items[operator_index]
                                                      : NULL;
}

// Notes that a result from that step has arrived.
void episodes_note_step(Episodes *episodes, uint64_t step);

// Judges the producer's episodes again. Call it when a result of its operator arrives, before
// looking for what that read, since it frees the episodes that it merges.
void episodes_note_call(Episodes *episodes, Producer *producer, Memory *memory, Flow *flow,
                        uint64_t sequence);

// Returns the call's episode. If that is new, its output has no name yet, and the caller must
// gather its evidence. `last_step` is the step of the result's last bad call.
Episode *episodes_note_origin(Episodes *episodes, Origin origin, const CallResult *result,
                              uint64_t step, uint64_t last_step);

// Judges the producer's episodes again, once a call's origins and their values are noted.
void episodes_review(Episodes *episodes, Producer *producer, const Memory *memory, Flow *flow);

// Call this when the run's scale has just fallen to 1 or less.
void episodes_note_floor(Episodes *episodes, const Memory *memory, Flow *flow);

// The operator left its own earlier values in place, or wrote them again: a scan cannot tell.
void episodes_note_possible_repeat(Episodes *episodes, Episode *episode, uint64_t sequence);

// Adds the reader to the episode's path, once its effect is noted. Its site is borrowed.
bool episodes_note_reader(Episodes *episodes, Episode *episode, const PathStep *reader);

// Call this when the clock has numbered the steps afresh.
void episodes_renumber(Episodes *episodes, const StepClock *clock);

// Replaces the report's findings.
bool episodes_conclude(Episodes *episodes, const Memory *memory, Flow *flow, Report *report);

void episodes_free(Episodes *episodes);

#endif
