// An episode follows the NaN or Inf of one call from its origin on. The rules here decide its fate.
//
// They count in rounds. A round is a step or, for an origin outside any step, the time from one of
// its operator's calls to the next.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_EPISODE_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_EPISODE_H

#include "reports/diagnosis/live_values.h"

enum {
    RECURRENCE_ROUNDS = 24, // lets a loss scale warm up from 2^32
    RECURRENCE_WINDOW = 128,
    PATH_LIMIT = 8,
    PATH_ROOM_FOR_DAMAGE = 2
};

// A point in time by both clocks: the step or 0, and a call of the origin's operator.
typedef struct {
    uint64_t step, call;
} Round;

// An operator that has been an origin, with its episodes.
typedef struct {
    Episode *episodes;   // newest first
    Round latest;        // its latest call
    Round latest_origin; // its latest call that was an origin, or may have been
    uint64_t origin_rounds[RECURRENCE_ROUNDS]; // a ring
    uint64_t origin_round_count;
    bool has_recovered;
    bool has_new_episode;
    bool has_neared_limit; // one of its outputs has come close to overflowing
    unsigned detailed_calls_left;
    uint8_t announced[VALUE_COUNT][CAUSE_COUNT]; // a bit for each fate, and the ANNOUNCED_ bits
} Producer;

struct Episode {
    Finding finding; // complete except for the fate
    Producer *producer;
    Episode *older;
    uint64_t serial;
    Round written;        // when an op last wrote its value
    uint64_t clean_round; // the first later round with no overflow, or 0
    bool is_mask;         // a deliberate or uploaded -Inf
    bool may_be_overflow; // it is an overflow if its operator has neared a limit
    bool was_passed_on;
    bool was_used;     // passed on by more than a copy
    bool was_worsened; // passed on as NaN or +Inf
    bool was_erased;
    bool recurs;
    bool is_news;           // it was the first of its kind
    bool has_origin_ranges; // its inputs' ranges are from a call that was an origin
};

// How far the run has come.
typedef struct {
    uint64_t step;
    bool step_has_overflow;
    bool is_finished;
} Progress;

// Gives `when` as a step if the episode has steps, and else as a call.
uint64_t episode_round(const Episode *episode, Round when);

bool episode_is_overflow(const Episode *episode);

// Whether a clean round would make it harmless, as things stand.
bool episode_may_recover(const Episode *episode);

// Whether it is an error whatever comes next.
bool episode_is_sure_error(const Episode *episode);

// The fate if nothing more happens.
Fate episode_fate(const Episode *episode, Progress progress);

// Notes that an op or the host has read the value in that step.
void episode_note_read(Episode *episode, uint64_t step, bool has_settled_steps);

// Notes what the reader did with the value. `is_copy` says that it only moved it.
void episode_note_effect(Episode *episode, const PathStep *reader, bool is_copy);

#endif
