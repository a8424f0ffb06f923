// Judges an operator's episodes against the run's scales and updates. Loss scaling excuses an
// overflow if a scale reaches it, no update computes with it, and an update follows. Steps play no
// part in this.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_LOSS_SCALING_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_LOSS_SCALING_H

#include "reports/diagnosis/episode.h"
#include "reports/diagnosis/flow.h"

// Brings the producer's episodes up to date. Call this at each of its calls.
void loss_scaling_review(Producer *producer, Flow *flow, const Writers *writers);

// Judges them as if the run ended here, and makes nothing final.
void loss_scaling_foresee(Producer *producer, Flow *flow, const Writers *writers);

// The run's scale has just been seen at 1 or less. An origin that comes before the scale in each
// pass, as in the forward pass, learns of that only now.
void loss_scaling_note_floor(Producer *producer, const Factor *scale);

// Does the part of that which depends on the episode's keepers.
void loss_scaling_review_keepers(Episode *episode, Flow *flow);

#endif
