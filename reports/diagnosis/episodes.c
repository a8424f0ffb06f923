#include "reports/diagnosis/episodes.h"

#include <stdlib.h>
#include <sys/param.h>

#include "reports/diagnosis/folding.h"

enum {
    EPISODES_PER_STEP = 4, // of one operator; later calls join the last
    DETAILED_CALLS = 64,   // calls after a finding that are looked at closely
    PROMPT_NEWS = 32,      // pieces of news about masks that count at once
    ANNOUNCED_PERSISTING = 1 << FATE_COUNT,
    ANNOUNCED_CERTAIN = 2 << FATE_COUNT
};

Producer *episodes_producer(const Episodes *episodes, size_t operator_index, unsigned kind) {
    size_t index = PRODUCER_KINDS * operator_index + kind;
    return index < episodes->producers.count ? episodes->producers.items[index] : NULL;
}

static Producer *find_or_add_producer(Episodes *episodes, size_t operator_index, Cause cause) {
    bool is_given = cause == CAUSE_DELIBERATE || cause == CAUSE_UPLOADED;
    size_t index = PRODUCER_KINDS * operator_index + (is_given ? PRODUCER_GIVEN : PRODUCER_MADE);
    while (episodes->producers.count <= index) {
        if (!LIST_APPEND(&episodes->producers)) {
            return NULL;
        }
    }
    Producer **place = &episodes->producers.items[index];
    return *place ? *place : (*place = calloc(1, sizeof(Producer)));
}

static Progress progress_of(const Episodes *episodes, bool is_finished) {
    return (Progress){episodes->step, episodes->step_has_overflow, is_finished};
}

// An overflow's persistence and recurrence are counted in steps, so they are certain only once the
// steps are.
static bool is_certain(const Episodes *episodes, const Episode *episode) {
    bool rests_on_steps = episode->finding.is_overflow || episode->may_be_overflow ||
                          episode->finding.cause == CAUSE_RECEIVED;
    return episode_is_sure_error(episode) && (episodes->has_settled_steps || !rests_on_steps);
}

static bool may_be_accepted(const Episodes *episodes, const Episode *episode) {
    return episodes->may_be_accepted && episodes->may_be_accepted(&episode->finding);
}

// Each discovery causes all findings to be saved, and a program may write masks at thousands of
// call sites. To keep the cost linear, later news of masks counts only when its amount has doubled.
// News of anything that can fail the run always counts.
static void count_news(Episodes *episodes, const Episode *episode) {
    bool is_harmless = !episodes->fails_on_notes &&
                       episode_fate(episode, progress_of(episodes, false)) == FATE_CONTAINED;
    uint64_t count = is_harmless ? ++episodes->harmless_news : 0;
    episodes->discoveries += count <= PROMPT_NEWS || powerof2(count);
}

static void announce(Episodes *episodes, Episode *episode) {
    const Finding *finding = &episode->finding;
    uint8_t *announced = &episode->producer->announced[finding->value][finding->cause];
    unsigned state = 1U << episode_fate(episode, progress_of(episodes, false)) |
                     (finding->persists ? ANNOUNCED_PERSISTING : 0) |
                     (is_certain(episodes, episode) ? ANNOUNCED_CERTAIN : 0);
    unsigned news = state & ~*announced;
    *announced |= state;
    if (news == 0) {
        return;
    }
    episode->is_news = true;
    count_news(episodes, episode);
    episodes->certainties += (news & ANNOUNCED_CERTAIN) && !may_be_accepted(episodes, episode);
}

static void note_clean_round(Episodes *episodes, Producer *producer, Round round) {
    for (Episode *episode = producer->episodes; episode; episode = episode->older) {
        uint64_t clean = episode_round(episode, round);
        if (!episode->clean_round && episode_round(episode, episode->written) < clean) {
            episode->clean_round = clean;
        }
        if (episode->clean_round && episode_may_recover(episode)) {
            producer->has_recovered = true;
            announce(episodes, episode);
        }
    }
}

static void end_step(Episodes *episodes, uint64_t next) {
    for (size_t i = 0; !episodes->step_has_overflow && i < episodes->producers.count; i++) {
        if (episodes->producers.items[i]) {
            note_clean_round(episodes, episodes->producers.items[i], (Round){episodes->step, 0});
        }
    }
    episodes->last_clean_step = episodes->step_is_bad ? episodes->last_clean_step : episodes->step;
    episodes->step = next;
    episodes->step_has_overflow = episodes->step_is_bad = false;
}

static void mark_recurring(Episodes *episodes, Producer *producer, uint64_t since) {
    for (Episode *episode = producer->episodes; episode; episode = episode->older) {
        const Finding *finding = &episode->finding;
        if (!episode->recurs && !finding->step == !producer->latest_origin.step &&
            episode_round(episode, (Round){finding->step, finding->call}) >= since) {
            episode->recurs = true;
            announce(episodes, episode);
        }
    }
}

static void count_origin_round(Episodes *episodes, Producer *producer, Round when) {
    uint64_t round = when.step ? when.step : when.call;
    uint64_t *count = &producer->origin_round_count, *ring = producer->origin_rounds;
    if (!when.step != !producer->latest_origin.step) {
        *count = 0; // the rounds changed from calls to steps, or back
    }
    if (*count == 0 || round > ring[(*count - 1) % RECURRENCE_ROUNDS]) {
        ring[(*count)++ % RECURRENCE_ROUNDS] = round;
        producer->latest_origin = when;
    }
    uint64_t oldest = ring[*count % RECURRENCE_ROUNDS];
    if (*count >= RECURRENCE_ROUNDS && round < oldest + RECURRENCE_WINDOW) {
        mark_recurring(episodes, producer, oldest);
    }
}

// Of calls that were merged on the device, the bad ones are taken to be evenly spaced.
static void count_origin_rounds(Episodes *episodes, Producer *producer, Round first, Round last,
                                uint64_t bad_calls) {
    uint64_t gaps = MIN(bad_calls, RECURRENCE_WINDOW) - 1;
    count_origin_round(episodes, producer, first);
    for (uint64_t i = 1; i <= gaps; i++) {
        count_origin_round(episodes, producer,
                           (Round){first.step + (last.step - first.step) * i / gaps,
                                   first.call + (last.call - first.call) * i / gaps});
    }
}

static bool is_settled(const Episodes *episodes, const LiveValues *live, const Episode *episode) {
    const Finding *finding = &episode->finding;
    uint64_t now = episode_round(episode, episode->producer->latest);
    uint64_t began = episode_round(episode, (Round){finding->last_step, finding->last_call});
    bool is_out_of_window = now >= began + RECURRENCE_WINDOW || now < began;
    return (episodes->has_settled_steps || !finding->step) && now != began &&
           (episode->recurs || is_out_of_window) && !live_values_hold(live, episode);
}

static void free_episode(Episode *episode) {
    finding_free(&episode->finding);
    free(episode);
}

static Episode *find_older_alike(const Episodes *episodes, const LiveValues *live,
                                 const Episode *episode) {
    Progress progress = progress_of(episodes, false);
    Fate fate = episode_fate(episode, progress);
    Episode *older = episode->older;
    while (older && !(older->finding.value == episode->finding.value &&
                      older->finding.cause == episode->finding.cause &&
                      episode_fate(older, progress) == fate && is_settled(episodes, live, older))) {
        older = older->older;
    }
    return older;
}

static void merge_settled(Episodes *episodes, LiveValues *live, Producer *producer) {
    for (Episode **link = &producer->episodes, *episode; (episode = *link);) {
        Episode *older =
            is_settled(episodes, live, episode) ? find_older_alike(episodes, live, episode) : NULL;
        if (!older) {
            link = &episode->older;
            continue;
        }
        fold_repeat(&older->finding, &episode->finding);
        live_values_hand_over(live, ANY_WRITER, episode, older);
        *link = episode->older;
        free_episode(episode);
    }
}

void episodes_note_step(Episodes *episodes, uint64_t step) {
    if (step > episodes->step) {
        end_step(episodes, step);
    }
}

void episodes_note_call(Episodes *episodes, LiveValues *live, const CallResult *result,
                        uint64_t step) {
    episodes_note_step(episodes, step);
    for (unsigned kind = 0; kind < PRODUCER_KINDS; kind++) {
        Producer *producer = episodes_producer(episodes, result->operator_index, kind);
        if (!producer) {
            continue;
        }
        if (!producer->latest.step && producer->latest.call > producer->latest_origin.call) {
            note_clean_round(episodes, producer, (Round){0, producer->latest.call});
        }
        producer->latest = (Round){step, MAX(producer->latest.call, result->call)};
        if (producer->has_new_episode) {
            merge_settled(episodes, live, producer);
            producer->has_new_episode = false;
        }
    }
}

static Episode *find_episode_to_join(const Producer *producer, Origin origin, uint64_t step) {
    Episode *newest = NULL;
    size_t count = 0;
    for (Episode *episode = producer->episodes; episode; episode = episode->older) {
        const Finding *finding = &episode->finding;
        if (finding->value == origin.value && finding->cause == origin.cause &&
            episode->is_mask == origin.is_mask && finding->is_overflow == origin.is_overflow &&
            (origin.is_mask || (step && finding->step == step))) {
            newest = newest ? newest : episode;
            count++;
        }
    }
    return origin.is_mask || count >= EPISODES_PER_STEP ? newest : NULL;
}

static Episode *add_episode(const Episodes *episodes, Producer *producer, Origin origin,
                            const CallResult *result, uint64_t step) {
    Episode *episode = malloc(sizeof *episode);
    if (!episode) {
        return NULL;
    }
    *episode = (Episode){.finding = {.operator_index = result->operator_index,
                                     .call = result->call,
                                     .step = step,
                                     .last_clean_step = step ? episodes->last_clean_step : 0,
                                     .sequence = result->sequence,
                                     .collectives = result->collectives,
                                     .time = result->time,
                                     .value = origin.value,
                                     .cause = origin.cause,
                                     .is_overflow = origin.is_overflow},
                         .producer = producer,
                         .older = producer->episodes,
                         .serial = result->moment.serial,
                         .is_mask = origin.is_mask,
                         .may_be_overflow = origin.may_be_overflow};
    if (!producer->announced[origin.value][origin.cause] && !origin.is_mask &&
        origin.cause != CAUSE_DELIBERATE) {
        producer->detailed_calls_left = DETAILED_CALLS;
    }
    producer->has_new_episode = true;
    return producer->episodes = episode;
}

static void mark_step_bad(Episodes *episodes, const Episode *episode, bool is_origin) {
    episodes->step_is_bad |= episode_fate(episode, progress_of(episodes, false)) != FATE_CONTAINED;
    episodes->step_has_overflow |= is_origin && episode_is_overflow(episode);
}

Episode *episodes_note_origin(Episodes *episodes, Origin origin, const CallResult *result,
                              uint64_t step, uint64_t last_step) {
    Producer *producer = find_or_add_producer(episodes, result->operator_index, origin.cause);
    if (!producer) {
        return NULL;
    }
    producer->latest = (Round){step, MAX(producer->latest.call, result->call)};
    Episode *episode = find_episode_to_join(producer, origin, step);
    if (!episode) {
        episode = add_episode(episodes, producer, origin, result, step);
    }
    if (!episode) {
        return NULL;
    }
    episode->was_used |= origin.cause == CAUSE_UPLOADED && !origin.is_copy;
    uint64_t count = MAX(result->bad_calls, 1);
    episode->written =
        (Round){step ? MAX(step, last_step) : 0, MAX(result->call, result->last_bad_call)};
    if (!origin.is_mask) {
        count_origin_rounds(episodes, producer, (Round){step, result->call}, episode->written,
                            count);
    }
    fold_repeat(&episode->finding,
                &(Finding){.step = step,
                           .last_call = episode->written.call,
                           .last_step = episode->written.step,
                           .count = count,
                           .step_count = step ? MIN(count, episode->written.step - step + 1) : 0});
    mark_step_bad(episodes, episode, true);
    announce(episodes, episode);
    return episode;
}

void episodes_note_possible_repeat(Episodes *episodes, Episode *episode) {
    if (!episode->is_mask) {
        episode->written = episode->producer->latest;
        episode->clean_round = 0;
        count_origin_round(episodes, episode->producer, episode->written);
        mark_step_bad(episodes, episode, true);
    }
}

static bool is_on_path(const Finding *finding, const PathStep *reader) {
    for (size_t i = 0; i < finding->path.count; i++) {
        const PathStep *known = &finding->path.items[i];
        if (known->effect == reader->effect && known->operator_index == reader->operator_index) {
            return true;
        }
    }
    return false;
}

// A path keeps its last places for the readers that show damage: a read by the host, or the read
// that shows that the value persists.
static bool extend_path(Episodes *episodes, Episode *episode, const PathStep *reader,
                        bool is_damage) {
    Finding *finding = &episode->finding;
    if (is_on_path(finding, reader) ||
        finding->path.count >= PATH_LIMIT - (is_damage ? 0 : PATH_ROOM_FOR_DAMAGE)) {
        return true;
    }
    PathStep *added = LIST_APPEND(&finding->path);
    if (!added) {
        return false;
    }
    *added = *reader;
    if (episode->is_news) {
        count_news(episodes, episode);
    }
    return call_site_copy(&added->site, &reader->site);
}

bool episodes_note_reader(Episodes *episodes, Episode *episode, uint64_t step,
                          const PathStep *reader, bool is_copy) {
    bool persisted = episode->finding.persists, kept = true;
    episode_note_read(episode, step, episodes->has_settled_steps);
    if (reader) {
        episode_note_effect(episode, reader, is_copy);
        bool is_damage =
            reader->effect == EFFECT_HOST_READ || episode->finding.persists != persisted;
        kept = extend_path(episodes, episode, reader, is_damage);
    }
    if (reader && reader->effect == EFFECT_PASSED_ON) {
        mark_step_bad(episodes, episode, false);
    }
    announce(episodes, episode);
    return kept;
}

// What was judged in steps that have turned out to be layers is judged again.
static void renumber_episode(Episode *episode, uint64_t step) {
    Finding *finding = &episode->finding;
    finding->step = finding->last_step = finding->step_count = episode->written.step = step;
    finding->last_clean_step = 0;
    for (size_t i = 0; i < finding->path.count; i++) {
        finding->path.items[i].step = step;
    }
    for (size_t i = 0; i < finding->inputs.count; i++) {
        uint64_t *written = &finding->inputs.items[i].writer.op.step;
        *written = MIN(*written, step);
    }
    if (step) {
        episode->clean_round = 0;
        episode->recurs = finding->persists = episode->producer->has_recovered = false;
    }
}

void episodes_renumber(Episodes *episodes, uint64_t first_serial, bool has_begun) {
    episodes->step = has_begun;
    episodes->last_clean_step = 0;
    episodes->step_has_overflow = episodes->step_is_bad = false;
    for (size_t i = 0; i < episodes->producers.count; i++) {
        Producer *producer = episodes->producers.items[i];
        if (!producer || !producer->episodes) {
            continue;
        }
        uint64_t step = producer->episodes->serial >= first_serial;
        producer->latest.step = producer->latest_origin.step = step;
        producer->origin_rounds[0] = producer->origin_round_count = step;
        episodes->step |= step;
        for (Episode *episode = producer->episodes; episode; episode = episode->older) {
            renumber_episode(episode, episode->serial >= first_serial);
            if (episode->finding.step) {
                mark_step_bad(episodes, episode, true);
            }
        }
    }
}

bool episodes_conclude(const Episodes *episodes, Report *report) {
    Progress progress = progress_of(episodes, report->process.finished);
    Folding folding = {0};
    for (size_t i = 0; i < episodes->producers.count; i++) {
        const Producer *producer = episodes->producers.items[i];
        for (const Episode *episode = producer ? producer->episodes : NULL; episode;
             episode = episode->older) {
            Finding judged = episode->finding;
            judged.fate = episode_fate(episode, progress);
            judged.is_overflow = episode_is_overflow(episode);
            judged.is_certain = is_certain(episodes, episode);
            folding_add(&folding, &judged);
        }
    }
    if (episodes->provisional.call) {
        folding_add(&folding, &episodes->provisional);
    }
    return folding_finish(&folding, report);
}

void episodes_free(Episodes *episodes) {
    for (size_t i = 0; i < episodes->producers.count; i++) {
        Producer *producer = episodes->producers.items[i];
        for (Episode *episode = producer ? producer->episodes : NULL, *older; episode;
             episode = older) {
            older = episode->older;
            free_episode(episode);
        }
        free(producer);
    }
    free(episodes->producers.items);
    finding_free(&episodes->provisional);
}
