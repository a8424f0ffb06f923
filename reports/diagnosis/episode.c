#include "reports/diagnosis/episode.h"

#include <sys/param.h>

enum {
    SUCCESSOR_DEPTH = 8 // successors can form a ring
};

bool episode_is_sentinel(const Episode *episode) {
    return episode->intent == INTENT_SENTINEL ||
           (episode->intent == INTENT_IF_ABSORBED && episode->producer->was_absorbed);
}

OpCall episode_sentinel_origin(const Episode *episode) {
    const Finding *finding = &episode->finding;
    return finding->sentinel.call ? finding->sentinel
                                  : (OpCall){finding->operator_index, finding->call, finding->step};
}

bool episode_is_overflow(const Episode *episode) {
    return episode->finding.is_overflow ||
           (episode->may_be_overflow && episode->producer->has_neared_limit);
}

// A received value may be an overflow: only the rank that sent it can tell.
bool episode_may_recover(const Episode *episode) {
    return episode->finding.is_overflow || episode->may_be_overflow ||
           episode->finding.cause == CAUSE_RECEIVED;
}

// Whether one of its paths has ended in something other than a select.
static bool has_escaped(const Episode *episode) {
    return episode->was_erased || episode->was_hidden || episode->host_read ||
           episode->came_round || episode->lingers;
}

static bool is_discarded(const Episode *episode) {
    for (unsigned depth = 0; depth < SUCCESSOR_DEPTH; depth++, episode = episode->successor) {
        if (has_escaped(episode) || episode->was_applied || episode->unread > 0) {
            return false;
        }
        if (!episode->successor) {
            return episode->was_discarded;
        }
    }
    return false;
}

// The host knows of the NaN that it uploaded.
static bool is_only_moved(const Episode *episode) {
    return !episode->was_used && !episode->was_erased &&
           !(episode->host_read && episode->finding.cause == CAUSE_DELIBERATE);
}

static bool is_contained(const Episode *episode) {
    if (episode_is_sentinel(episode) || episode->is_received_mask) {
        return !episode->host_read_bare && !(episode->changed_sign && episode->finding.persists);
    }
    bool is_given = episode->intent == INTENT_CHOSEN_NAN ||
                    (episode->intent != INTENT_NONE && episode->finding.cause == CAUSE_UPLOADED);
    return (is_given && is_only_moved(episode) && !episode->host_read_bare) ||
           is_discarded(episode);
}

Fate episode_fate(const Episode *episode) {
    bool is_kept = episode->outlived_update && episode->finding.persists;
    Scaling scaling = is_kept ? SCALING_APPLIED : episode->finding.scaling;
    if (scaling == SCALING_SKIPPED && !episode->recurs && episode->finding.scale > 0) {
        return FATE_RECOVERED;
    }
    if (is_contained(episode)) {
        bool is_in_doubt =
            (episode->intent == INTENT_CHOSEN_NAN && episode->was_hidden) ||
            (episode->is_open_to_host && (episode->unread > 0 || episode->intent == INTENT_NONE)) ||
            episode->was_applied;
        return is_in_doubt ? FATE_UNDECIDED : FATE_CONTAINED;
    }
    if (episode->recurs && !episode->was_applied) {
        return FATE_RECURRING;
    }
    if (scaling == SCALING_SKIPPED) {
        return FATE_RECOVERED;
    }
    if (scaling == SCALING_FALLING || scaling == SCALING_HIDDEN) {
        return FATE_UNDECIDED;
    }
    if (episode->was_passed_on || episode->host_read) {
        return FATE_SPREAD;
    }
    bool was_read =
        episode->was_erased || episode->was_hidden || episode->was_tested || episode->was_discarded;
    return was_read ? FATE_ERASED : FATE_UNREAD;
}

// A scale may yet be seen to fall, and an update may yet follow.
static bool may_yet_recover(const Episode *episode) {
    if (!episode_may_recover(episode) || episode->recurs || episode->came_round) {
        return false;
    }
    return episode->finding.scaling != SCALING_UNSCALED ||
           (episode->may_be_scaled && !episode->is_followed);
}

bool episode_is_certain(const Episode *episode) {
    if (fate_is_harmless(episode_fate(episode)) || may_yet_recover(episode)) {
        return false;
    }
    if (episode->intent == INTENT_IF_ABSORBED || episode->intent == INTENT_SENTINEL) {
        return episode->host_read_bare || episode->lingers ||
               (episode->successor && episode_did_damage(episode));
    }
    return has_escaped(episode) || (episode->is_gone && !episode->successor) ||
           (episode->successor && has_escaped(episode->successor));
}

// A scaled overflow that has stopped coming is not why the run has no updates.
bool episode_did_damage(const Episode *episode) {
    const Producer *producer = episode->producer;
    if (episode->finding.scaling == SCALING_NO_UPDATE && !episode->recurs &&
        producer->overflow_at < producer->called_at) {
        return false;
    }
    for (unsigned depth = 0; episode && depth < SUCCESSOR_DEPTH; depth++) {
        if (episode->host_read || episode->finding.persists || episode->was_applied ||
            episode->cost_an_update || episode->recurs) {
            return true;
        }
        episode = episode->successor;
    }
    return false;
}

Finding episode_judge(const Episode *episode) {
    Finding judged = episode->finding;
    judged.fate = episode_fate(episode);
    judged.is_overflow = episode_is_overflow(episode);
    judged.is_certain = episode_is_certain(episode);
    judged.did_damage = !fate_is_harmless(judged.fate) && episode_did_damage(episode);
    judged.persists &= !fate_is_harmless(judged.fate);
    judged.scaling = judged.fate == FATE_CONTAINED ? SCALING_NONE : judged.scaling;
    return judged;
}

void episode_note_write(const Episode *episode, uint64_t sequence) {
    Producer *producer = episode->producer;
    producer->written_at = MAX(producer->written_at, sequence);
    producer->overflow_at =
        episode_may_recover(episode) ? producer->written_at : producer->overflow_at;
}

bool episode_add_keeper(Episode *episode, Keeper keeper) {
    for (size_t i = 0; i < episode->keepers.count; i++) {
        Keeper *known = &episode->keepers.items[i];
        if (known->node == keeper.node) {
            known->kept = MAX(known->kept, keeper.kept);
            known->repeats++;
            return true;
        }
    }
    Keeper *added = LIST_APPEND(&episode->keepers);
    if (added) {
        *added = keeper;
    }
    return added != NULL;
}
