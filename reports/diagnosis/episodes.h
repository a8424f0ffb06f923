// All of a run's episodes. Those whose fate is settled merge into one for each kind, so their
// number follows the operators and not the calls. What is false or NULL ran out of memory.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EPISODES_H

#include "reports/diagnosis/episode.h"

// What an operator is given, such as a mask, has rounds apart from what it makes.
enum {
    CULPRIT_MADE,
    CULPRIT_GIVEN,
    CULPRIT_KINDS
};

// Zeroed, it is empty.
typedef struct {
    LIST(Culprit *) culprits; // CULPRIT_KINDS places for each operator
    uint64_t step;            // the latest that a result came from
    bool step_has_overflow, step_is_bad;
    uint64_t last_clean_step;
    bool has_settled_steps;
    Finding provisional;  // stands in for a result that has not come, if its `call` is not 0
    uint64_t discoveries; // grows with each change that a reader of the report must not miss
    uint64_t certainties; // grows with each new kind of certain error that is not accepted
    uint64_t sightings;   // and this with each new kind of finding that is not
    uint64_t harmless_news, neg_inf_news;            // of masks, and of errors that may be masks
    bool (*may_be_accepted)(const Finding *finding); // by a suppression; optional
} Episodes;

typedef struct {
    Cause cause;
    BadValue value;
    bool is_mask, is_overflow, may_be_overflow;
    bool is_copy; // of a value that it loaded
} Origin;

// NULL if the operator has never been an origin of that kind.
Culprit *episodes_culprit(const Episodes *episodes, size_t operator_index, unsigned kind);

// Some call of that step has arrived.
void episodes_note_step(Episodes *episodes, uint64_t step);

// The same, and more. It comes before all else that is said of a result, since it frees the
// episodes that it merges.
void episodes_note_call(Episodes *episodes, LiveValues *live, const CallResult *result,
                        uint64_t step);

// The call's episode. A new one, which still needs its evidence, has no output's name.
// `last_step` is that of the result's last bad call.
Episode *episodes_note_origin(Episodes *episodes, Origin origin, const CallResult *result,
                              uint64_t step, uint64_t last_step);

// The operator left its own earlier values in place, or wrote them again: a scan cannot tell.
void episodes_note_possible_repeat(Episodes *episodes, Episode *episode);

// `reader` is NULL for a read whose effect is not known. Its site is borrowed.
bool episodes_note_reader(Episodes *episodes, Episode *episode, uint64_t step,
                          const PathStep *reader, bool is_copy);

// The steps were numbered afresh: ops from that serial on were step 1, and earlier ones had none.
// `has_begun` if there were such ops.
void episodes_renumber(Episodes *episodes, uint64_t first_serial, bool has_begun);

// Replaces the report's findings.
bool episodes_conclude(const Episodes *episodes, Report *report);

void episodes_free(Episodes *episodes);

#endif
