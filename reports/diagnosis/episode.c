#include "reports/diagnosis/episode.h"

#include <sys/param.h>

uint64_t episode_round(const Episode *episode, Round when) {
    return episode->finding.step ? when.step : when.call;
}

bool episode_is_overflow(const Episode *episode) {
    return episode->finding.is_overflow ||
           (episode->may_be_overflow && episode->producer->has_neared_limit);
}

// A received value may be an overflow: only the rank that sent it can tell.
bool episode_may_recover(const Episode *episode) {
    return (episode_is_overflow(episode) || episode->finding.cause == CAUSE_RECEIVED) &&
           !episode->finding.persists && !episode->recurs;
}

static bool is_contained(const Episode *episode) {
    switch (episode->finding.cause) {
    case CAUSE_DELIBERATE:
    case CAUSE_UPLOADED:
        return episode->is_mask || !episode->was_used;
    case CAUSE_RECEIVED:
        return episode->finding.value == VALUE_NEG_INF && !episode->was_worsened;
    default:
        return false;
    }
}

bool episode_is_sure_error(const Episode *episode) {
    bool awaits_magnitudes =
        episode->may_be_overflow && !episode->finding.persists && !episode->recurs;
    return !is_contained(episode) && !episode_may_recover(episode) && !awaits_magnitudes;
}

// No later round closes the run's last one. It counts as whole if the origin's operator ran in it.
static bool last_round_ran_clean(const Episode *episode, Progress progress, uint64_t now) {
    const Producer *producer = episode->producer;
    return progress.is_finished && episode_round(episode, producer->latest) == now &&
           episode_round(episode, episode->written) < now &&
           episode_round(episode, producer->latest_origin) < now &&
           !(episode->finding.step && progress.step_has_overflow);
}

static bool has_recovered(const Episode *episode, Progress progress) {
    const Finding *finding = &episode->finding;
    uint64_t now = episode_round(episode, (Round){progress.step, episode->producer->latest.call});
    if (episode->clean_round || last_round_ran_clean(episode, progress, now)) {
        return true;
    }
    // While the program runs, the round after it may be only half done.
    uint64_t began = episode_round(episode, (Round){finding->last_step, finding->last_call});
    return episode->producer->has_recovered && began + !progress.is_finished >= now;
}

Fate episode_fate(const Episode *episode, Progress progress) {
    if (is_contained(episode)) {
        return FATE_CONTAINED;
    }
    if (episode->finding.persists) {
        return FATE_SPREAD;
    }
    if (episode->recurs) {
        return FATE_RECURRING;
    }
    if (episode_may_recover(episode) && has_recovered(episode, progress)) {
        return FATE_RECOVERED;
    }
    if (episode->was_passed_on) {
        return FATE_SPREAD;
    }
    return episode->was_erased ? FATE_ERASED : FATE_UNREAD;
}

// Streams finish in any order, so a reader may turn up in the very round that seemed clean.
void episode_note_read(Episode *episode, uint64_t step, bool has_settled_steps) {
    const Producer *producer = episode->producer;
    Round now = {step, producer->latest.call}, origin = producer->latest_origin;
    uint64_t round = episode_round(episode, now);
    bool outlasts_origin =
        round >= episode_round(episode, origin) + 2 ||
        (!origin.step && has_settled_steps && step >= 2 && origin.call == now.call);
    episode->finding.persists |=
        !episode->is_mask &&
        (outlasts_origin || (episode->clean_round && round > episode->clean_round));
}

void episode_note_effect(Episode *episode, const PathStep *reader, bool is_copy) {
    if (reader->effect == EFFECT_ERASED) {
        episode->was_erased = true;
        return;
    }
    episode->was_passed_on = true;
    if (reader->effect == EFFECT_HOST_READ) {
        episode->was_used |= episode->finding.cause == CAUSE_UPLOADED;
        return;
    }
    episode->was_used |= !is_copy;
    episode->was_worsened |= reader->value != VALUE_NEG_INF;
    episode->written =
        (Round){MAX(episode->written.step, reader->step), episode->producer->latest.call};
    if (episode->clean_round == episode_round(episode, episode->written)) {
        episode->clean_round = 0;
    }
}
