#include "reports/diagnosis/tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reports/diagnosis/evidence.h"
#include "reports/diagnosis/growth.h"
#include "reports/diagnosis/provisional.h"
#include "reports/diagnosis/statistics.h"

static void renumber(Tracker *tracker) {
    Report *report = &tracker->report;
    for (size_t i = 0; i < report->operators.count; i++) {
        statistics_renumber(&report->operators.items[i],
                            steps_of_earlier_calls(&tracker->clock, i));
    }
    for (size_t i = 0; i < report->api_errors.count; i++) {
        uint64_t *step = &report->api_errors.items[i].step;
        *step = *step > 0 && tracker->clock.source == STEPS_SEQUENCE;
    }
    episodes_renumber(&tracker->episodes, tracker->clock.first_serial,
                      tracker->clock.source == STEPS_SEQUENCE);
}

bool tracker_count_call(Tracker *tracker, size_t operator_index, CallId *id) {
    Operator *op = &tracker->report.operators.items[operator_index];
    uint64_t numbered_at = tracker->clock.numbered_at;
    if (!steps_count(&tracker->clock, operator_index, op->name, &id->moment)) {
        return false;
    }
    if (numbered_at != tracker->clock.numbered_at) {
        renumber(tracker);
    }
    id->operator_index = operator_index;
    id->call = ++op->calls;
    op->last_step = id->moment.step ? id->moment.step : op->last_step;
    return true;
}

void tracker_mark_step(Tracker *tracker, StepSource source) {
    StepSource earlier = tracker->clock.source;
    steps_mark(&tracker->clock, source);
    if (earlier != tracker->clock.source) {
        renumber(tracker);
    }
}

bool tracker_wants_detail(Tracker *tracker, CallId id) {
    for (unsigned kind = 0; kind < CULPRIT_KINDS; kind++) {
        Culprit *culprit = episodes_culprit(&tracker->episodes, id.operator_index, kind);
        if (culprit && culprit->detailed_calls_left > 0) {
            culprit->detailed_calls_left--;
            return true;
        }
    }
    return id.call == 1 || (id.operator_index < tracker->pasts.count &&
                            tracker->pasts.items[id.operator_index].mask.address);
}

// Which of two episodes an output is put down to, when both went into it.
static Episode *graver(Episode *a, Episode *b) {
    if (!a || !b) {
        return a ? a : b;
    }
    int a_rank = episode_is_doomed(a) ? 2 : !a->is_mask;
    int b_rank = episode_is_doomed(b) ? 2 : !b->is_mask;
    if (a_rank != b_rank) {
        return a_rank > b_rank ? a : b;
    }
    return a->finding.sequence <= b->finding.sequence ? a : b;
}

static bool only_copies(const CallResult *result) {
    for (size_t i = 0; i < result->output_count; i++) {
        if (values_written(&result->outputs[i]) && !result->outputs[i].derivation.is_copy) {
            return false;
        }
    }
    return true;
}

// One result on its way through the tracker.
typedef struct {
    Tracker *tracker;
    const CallResult *result;
    uint64_t step, clean_at;
    Sources sources;
    Episode *made, *chosen; // what its outputs are put down to
    bool kept;
} Judging;

// An inferred output's old values stand for the same again, written from a newer source.
static bool renews_own_values(Judging *judging) {
    Episode *newer = NULL;
    for (size_t i = 0; i < judging->sources.count; i++) {
        const Source *source = &judging->sources.items[i];
        newer = source->is_held || source->episode->is_mask ? newer : source->episode;
    }
    bool renews = false;
    for (size_t i = 0; newer && i < judging->sources.count; i++) {
        Source *source = &judging->sources.items[i];
        if (source->is_own) {
            live_values_hand_over(&judging->tracker->memory.live, judging->result->operator_index,
                                  source->episode, newer);
            source->episode = newer;
            renews = true;
        }
    }
    return renews;
}

static void note_sources(Judging *judging) {
    const CallResult *result = judging->result;
    ValueSet made = values_made(result);
    bool renews = renews_own_values(judging);
    for (size_t i = 0; i < judging->sources.count; i++) {
        const Source *source = &judging->sources.items[i];
        ValueSet explained = values_explained(source, result);
        bool is_new_origin = !source->episode->is_mask && source->values == HAS_NEG_INF && made;
        ValueSet passed = explained ? explained : (is_new_origin ? made : 0);
        passed = passed || !(source->is_own || renews) ? passed : source->values;
        PathStep reader = {.operator_index = result->operator_index,
                           .call = result->call,
                           .step = judging->step,
                           .effect = passed ? EFFECT_PASSED_ON : EFFECT_ERASED,
                           .value = passed ? worst_value(passed) : VALUE_NAN};
        bool is_unclear = !passed && (source->is_held || (source->episode->is_mask && made));
        judging->kept &=
            episodes_note_reader(&judging->tracker->episodes, source->episode, judging->step,
                                 is_unclear ? NULL : &reader, made && only_copies(result));
        judging->made = explained ? graver(judging->made, source->episode) : judging->made;
    }
}

static Episode *note_origin(Judging *judging, const Blame *blame) {
    Tracker *tracker = judging->tracker;
    Episode *episode =
        episodes_note_origin(&tracker->episodes, blame->origin, judging->result, judging->step,
                             steps_of(&tracker->clock, judging->result->last_bad_moment));
    if (episode && !episode->finding.output.name) {
        Scene scene = {&tracker->report, &tracker->memory, &tracker->clock, judging->result};
        judging->kept &= evidence_gather(&episode->finding, &scene, blame);
    }
    judging->kept &= episode != NULL;
    return episode;
}

static void note_origins(Judging *judging) {
    Blame choice = blame_for_choice(judging->result);
    Blame making = blame_for_making(&judging->tracker->memory, judging->result, &judging->sources,
                                    judging->clean_at);
    if (making.output) {
        Episode *origin = note_origin(judging, &making);
        judging->made =
            origin && episode_is_doomed(origin) ? origin : graver(judging->made, origin);
    }
    if (choice.output) {
        judging->chosen = note_origin(judging, &choice);
    }
}

static void add_live_values(const Judging *judging) {
    const CallResult *result = judging->result;
    LiveValues *live = &judging->tracker->memory.live;
    for (size_t i = 0; i < result->output_count; i++) {
        const OutputResult *output = &result->outputs[i];
        ValueSet chosen = values_chosen(output);
        LiveValue value = {.extent = output->bad_extent,
                           .episode = judging->made,
                           .values = values_written(output) & ~chosen,
                           .writer = result->operator_index,
                           .tensor = output->operand.extent.begin,
                           .sequence = result->sequence};
        if (value.values && value.episode) {
            live_values_add(live, value);
        }
        value.episode = judging->chosen;
        value.values = chosen;
        if (value.values && value.episode) {
            live_values_add(live, value);
        }
    }
}

// The ranges of a call that is an origin too say more than those of a clean one.
static bool share_ranges(Culprit *culprit, const CallResult *result) {
    bool is_origin = culprit->latest_origin.call == result->call, kept = true;
    for (Episode *episode = culprit->episodes; episode; episode = episode->older) {
        bool is_this_call = episode->finding.call == result->call;
        if (!episode->has_telling_ranges && episode->finding.call <= result->call) {
            kept &= is_this_call || evidence_take_ranges(&episode->finding, result, is_origin);
            episode->has_telling_ranges = is_origin || is_this_call;
        }
    }
    culprit->detailed_calls_left = is_origin ? 0 : culprit->detailed_calls_left;
    return kept;
}

static void update_culprits(Judging *judging) {
    const CallResult *result = judging->result;
    const Operator *op = &judging->tracker->report.operators.items[result->operator_index];
    for (unsigned kind = 0; kind < CULPRIT_KINDS; kind++) {
        Culprit *culprit =
            episodes_culprit(&judging->tracker->episodes, result->operator_index, kind);
        if (culprit) {
            culprit->has_neared_limit |= statistics_have_neared_limit(op);
            judging->kept &= !evidence_has_ranges(result) || share_ranges(culprit, result);
        }
    }
}

static bool judge(Tracker *tracker, const CallResult *result, uint64_t clean_at) {
    Judging judging; // its sources are large, and are not cleared
    judging.tracker = tracker;
    judging.result = result;
    judging.step = steps_of(&tracker->clock, result->moment);
    judging.clean_at = clean_at;
    judging.made = judging.chosen = NULL;
    judging.kept = footprints_learn(&tracker->memory.footprints, result);
    tracker->episodes.has_settled_steps = steps_are_settled(&tracker->clock);
    episodes_note_call(&tracker->episodes, &tracker->memory.live, result, judging.step);

    sources_find(&judging.sources, &tracker->memory, result);
    bool only_sees_known = result->only_looks && judging.sources.count > 0;
    if (judging.sources.count > 0 && !result->only_looks) {
        note_sources(&judging);
    }
    if (judging.sources.repeated && !values_made(result)) {
        episodes_note_possible_repeat(&tracker->episodes, judging.sources.repeated);
    }
    if (result->bad_calls > 0 && !only_sees_known) {
        note_origins(&judging);
    }
    if (!result->only_looks) {
        memory_overwrite(&tracker->memory, result);
    }
    if (result->bad_calls > 0) {
        add_live_values(&judging);
    }

    bool is_masking = judging.made ? judging.made->is_mask : judging.chosen != NULL;
    judging.kept &= statistics_add(&tracker->report.operators.items[result->operator_index], result,
                                   judging.step, is_masking, &tracker->memory.names);
    update_culprits(&judging);
    return judging.kept;
}

bool tracker_add(Tracker *tracker, const CallResult *result) {
    if (result->is_provisional) {
        return provisional_add(&tracker->episodes, &(Scene){&tracker->report, &tracker->memory,
                                                            &tracker->clock, result});
    }
    provisional_withdraw(&tracker->episodes, result);
    while (tracker->pasts.count <= result->operator_index) {
        if (!LIST_APPEND(&tracker->pasts)) {
            return false;
        }
    }
    Past *past = &tracker->pasts.items[result->operator_index];
    if (result->bad_calls == 0) {
        past->clean_at = result->sequence;
        return judge(tracker, result, past->clean_at);
    }
    OutputResult outputs[RESULT_MAX_OUTPUTS];
    CallResult marked = *result;
    marked.outputs = memcpy(outputs, result->outputs, result->output_count * sizeof *outputs);
    mark_narrowed_masks(result, outputs, &past->mask);
    return judge(tracker, &marked, past->clean_at);
}

static bool note_host_read(Tracker *tracker, Transfer download, uint64_t sequence) {
    const LiveValues *live = &tracker->memory.live;
    PathStep reader = {.step = tracker->episodes.step,
                       .effect = EFFECT_HOST_READ,
                       .site = *memory_site(&tracker->memory, download.site)};
    bool kept = true;
    steps_note_host_read(&tracker->clock);
    for (size_t i = 0; i < live->count; i++) {
        const LiveValue *value = &live->values[i];
        if (!value->is_doubtful && live_value_is_in(value, download.from, sequence)) {
            kept &= episodes_note_reader(&tracker->episodes, value->episode, reader.step, &reader,
                                         false);
        }
    }
    return kept;
}

bool tracker_transfer(Tracker *tracker, Transfer transfer, uint64_t sequence) {
    bool kept = transfer.kind != TRANSFER_DOWNLOAD || note_host_read(tracker, transfer, sequence);
    return memory_transfer(&tracker->memory, transfer, sequence) && kept;
}

bool tracker_conclude(Tracker *tracker) {
    tracker->report.steps = (Steps){tracker->clock.source, tracker->clock.step};
    bool kept = episodes_conclude(&tracker->episodes, &tracker->report);
    return growth_warn(&tracker->report) && kept;
}

void tracker_free(Tracker *tracker) {
    episodes_free(&tracker->episodes);
    memory_free(&tracker->memory);
    free(tracker->pasts.items);
    steps_free(&tracker->clock);
    report_free(&tracker->report);
}
