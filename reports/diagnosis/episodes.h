// All of a run's episodes. Those whose fate is settled merge into one for each kind, so their
// number grows with the operators and not with the calls. The functions that add something return
// false or NULL when they run out of memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H

#include "reports/diagnosis/episode.h"

// An operator has one Producer for the values that it makes, and one for those that it is given,
// such as a mask. Each counts its own rounds.
enum {
    PRODUCER_MADE,
    PRODUCER_GIVEN,
    PRODUCER_KINDS
};

// A zeroed one is empty.
typedef struct {
    LIST(Producer *) producers; // PRODUCER_KINDS places for each operator
    uint64_t step;              // the latest that a result came from
    bool step_has_overflow, step_is_bad;
    uint64_t last_clean_step;
    bool has_settled_steps, fails_on_notes;
    Finding provisional;    // stands in for a result that has not come, if its `call` is not 0
    uint64_t discoveries;   // grows with each change that a reader of the report must not miss
    uint64_t certainties;   // grows with each new kind of certain error that is not accepted
    uint64_t harmless_news; // counts the news of masks
    bool (*may_be_accepted)(const Finding *finding); // by a suppression; optional
} Episodes;

typedef struct {
    Cause cause;
    BadValue value;
    bool is_mask, is_overflow, may_be_overflow;
    bool is_copy; // of a value that it loaded
} Origin;

// Returns NULL if the operator has never been an origin of that kind.
Producer *episodes_producer(const Episodes *episodes, size_t operator_index, unsigned kind);

// Notes that a result from that step has arrived.
void episodes_note_step(Episodes *episodes, uint64_t step);

// Notes the result's step and its operator's call. Call this before anything else about a result,
// since it frees the episodes that it merges.
void episodes_note_call(Episodes *episodes, LiveValues *live, const CallResult *result,
                        uint64_t step);

// Returns the call's episode. If that is new, its output has no name yet, and the caller must
// gather its evidence. `last_step` is the step of the result's last bad call.
Episode *episodes_note_origin(Episodes *episodes, Origin origin, const CallResult *result,
                              uint64_t step, uint64_t last_step);

// The operator left its own earlier values in place, or wrote them again: a scan cannot tell.
void episodes_note_possible_repeat(Episodes *episodes, Episode *episode);

// `reader` is NULL for a read whose effect is not known. Its site is borrowed.
bool episodes_note_reader(Episodes *episodes, Episode *episode, uint64_t step,
                          const PathStep *reader, bool is_copy);

// Call this when the steps have been numbered afresh: ops from `first_serial` on are in step 1, and
// earlier ones are in no step. `has_begun` says that step 1 has ops already.
void episodes_renumber(Episodes *episodes, uint64_t first_serial, bool has_begun);

// Replaces the report's findings.
bool episodes_conclude(const Episodes *episodes, Report *report);

void episodes_free(Episodes *episodes);

#endif
