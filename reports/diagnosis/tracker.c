#include "reports/diagnosis/tracker.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "reports/diagnosis/evidence.h"
#include "reports/diagnosis/growth.h"
#include "reports/diagnosis/statistics.h"

static void renumber(Tracker *tracker) {
    Report *report = &tracker->report;
    for (size_t i = 0; i < report->operators.count; i++) {
        statistics_renumber(&report->operators.items[i],
                            steps_of_earlier_calls(&tracker->clock, i));
    }
    for (size_t i = 0; i < report->api_errors.count; i++) {
        uint64_t *step = &report->api_errors.items[i].step;
        *step = *step > 0 && tracker->clock.basis == STEPS_SEQUENCE;
    }
    episodes_renumber(&tracker->episodes, tracker->clock.first_serial,
                      tracker->clock.basis == STEPS_SEQUENCE);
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

void tracker_mark_step(Tracker *tracker, StepBasis basis) {
    StepBasis earlier = tracker->clock.basis;
    steps_mark(&tracker->clock, basis);
    if (earlier != tracker->clock.basis) {
        renumber(tracker);
    }
}

bool tracker_wants_detail(Tracker *tracker, CallId id) {
    for (unsigned kind = 0; kind < PRODUCER_KINDS; kind++) {
        Producer *producer = episodes_producer(&tracker->episodes, id.operator_index, kind);
        if (producer && producer->detailed_calls_left > 0) {
            producer->detailed_calls_left--;
            return true;
        }
    }
    return id.call == 1 || (id.operator_index < tracker->earlier_calls.count &&
                            tracker->earlier_calls.items[id.operator_index].mask.address);
}

// Chooses the episode that an output is attributed to, when values of both went into it.
static Episode *graver(Episode *a, Episode *b) {
    if (!a || !b) {
        return a ? a : b;
    }
    int a_rank = episode_is_sure_error(a) ? 2 : !a->is_mask;
    int b_rank = episode_is_sure_error(b) ? 2 : !b->is_mask;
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

// The state of one result while the tracker judges it.
typedef struct {
    Tracker *tracker;
    const CallResult *result;
    uint64_t step, clean_at;
    BadReads reads;
    Episode *made, *chosen; // the episodes that its outputs are attributed to
    bool kept;
} Judging;

// An inferred kernel may overwrite its earlier bad values with more of the same, unseen. If it has
// read a newer episode's value, those in its output pass to that episode.
static bool renews_own_values(Judging *judging) {
    Episode *newer = NULL;
    for (size_t i = 0; i < judging->reads.count; i++) {
        const BadRead *read = &judging->reads.items[i];
        newer = read->is_held || read->episode->is_mask ? newer : read->episode;
    }
    bool renews = false;
    for (size_t i = 0; newer && i < judging->reads.count; i++) {
        BadRead *read = &judging->reads.items[i];
        if (read->is_own) {
            live_values_hand_over(&judging->tracker->memory.live, judging->result->operator_index,
                                  read->episode, newer);
            read->episode = newer;
            renews = true;
        }
    }
    return renews;
}

static void note_reads(Judging *judging) {
    const CallResult *result = judging->result;
    ValueSet made = values_made(result);
    bool renews = renews_own_values(judging);
    for (size_t i = 0; i < judging->reads.count; i++) {
        const BadRead *read = &judging->reads.items[i];
        ValueSet explained = values_explained(read, result);
        bool is_new_origin = !read->episode->is_mask && read->values == HAS_NEG_INF && made;
        ValueSet passed = explained ? explained : (is_new_origin ? made : 0);
        passed = passed || !(read->is_own || renews) ? passed : read->values;
        PathStep reader = {.operator_index = result->operator_index,
                           .call = result->call,
                           .step = judging->step,
                           .effect = passed ? EFFECT_PASSED_ON : EFFECT_ERASED,
                           .value = passed ? worst_value(passed) : VALUE_NAN};
        bool is_unclear = !passed && (read->is_held || (read->episode->is_mask && made));
        judging->kept &=
            episodes_note_reader(&judging->tracker->episodes, read->episode, judging->step,
                                 is_unclear ? NULL : &reader, made && only_copies(result));
        judging->made = explained ? graver(judging->made, read->episode) : judging->made;
    }
}

static Episode *note_origin(Judging *judging, const Blame *blame) {
    Tracker *tracker = judging->tracker;
    Episode *episode =
        episodes_note_origin(&tracker->episodes, blame->origin, judging->result, judging->step,
                             steps_of(&tracker->clock, judging->result->last_bad_moment));
    if (episode && !episode->finding.output.name) {
        CallContext context = {&tracker->report, &tracker->memory, &tracker->clock,
                               judging->result};
        judging->kept &= evidence_gather(&episode->finding, &context, blame);
    }
    judging->kept &= episode != NULL;
    return episode;
}

static void note_origins(Judging *judging) {
    Blame chosen = blame_for_chosen_values(judging->result);
    Blame made = blame_for_made_values(&judging->tracker->memory, judging->result, &judging->reads,
                                       judging->clean_at);
    if (made.output) {
        Episode *origin = note_origin(judging, &made);
        judging->made =
            origin && episode_is_sure_error(origin) ? origin : graver(judging->made, origin);
    }
    if (chosen.output) {
        judging->chosen = note_origin(judging, &chosen);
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

// Gives this call's input ranges to the producer's findings. Ranges from a call that is itself an
// origin replace those from a clean one.
static bool share_ranges(Producer *producer, const CallResult *result) {
    bool is_origin = producer->latest_origin.call == result->call, kept = true;
    for (Episode *episode = producer->episodes; episode; episode = episode->older) {
        bool is_this_call = episode->finding.call == result->call;
        if (!episode->has_origin_ranges && episode->finding.call <= result->call) {
            kept &= is_this_call || evidence_take_ranges(&episode->finding, result, is_origin);
            episode->has_origin_ranges = is_origin || is_this_call;
        }
    }
    producer->detailed_calls_left = is_origin ? 0 : producer->detailed_calls_left;
    return kept;
}

static void update_producers(Judging *judging) {
    const CallResult *result = judging->result;
    const Operator *op = &judging->tracker->report.operators.items[result->operator_index];
    for (unsigned kind = 0; kind < PRODUCER_KINDS; kind++) {
        Producer *producer =
            episodes_producer(&judging->tracker->episodes, result->operator_index, kind);
        if (producer) {
            producer->has_neared_limit |= statistics_have_neared_limit(op);
            judging->kept &= !evidence_has_ranges(result) || share_ranges(producer, result);
        }
    }
}

static bool judge(Tracker *tracker, const CallResult *result, uint64_t clean_at) {
    Judging judging; // `reads` is large, and is not cleared
    judging.tracker = tracker;
    judging.result = result;
    judging.step = steps_of(&tracker->clock, result->moment);
    judging.clean_at = clean_at;
    judging.made = judging.chosen = NULL;
    judging.kept = footprints_learn(&tracker->memory.footprints, result);
    tracker->episodes.has_settled_steps = steps_are_settled(&tracker->clock);
    tracker->episodes.fails_on_notes = tracker->report.fails_on_notes;
    episodes_note_call(&tracker->episodes, &tracker->memory.live, result, judging.step);

    bad_reads_find(&judging.reads, &tracker->memory, result);
    bool only_sees_known = result->only_looks && judging.reads.count > 0;
    if (judging.reads.count > 0 && !result->only_looks) {
        note_reads(&judging);
    }
    if (judging.reads.repeated && !values_made(result)) {
        episodes_note_possible_repeat(&tracker->episodes, judging.reads.repeated);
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
    update_producers(&judging);
    return judging.kept;
}

// A bad call may be known before its result can be judged. A provisional finding stands in for the
// first such call, in case the program is killed meanwhile. There is none for a -Inf, which is too
// likely a mask, nor for an operator that has been bad before, which is in the report already.
static bool add_provisional(Episodes *episodes, const CallContext *context) {
    const CallResult *result = context->result;
    Finding *finding = &episodes->provisional;
    Blame blame = {.output = result->outputs};
    while (blame.output < result->outputs + result->output_count &&
           !(values_written(blame.output) & ~HAS_NEG_INF)) {
        blame.output++;
    }
    if (finding->call || blame.output == result->outputs + result->output_count ||
        context->report->operators.items[result->operator_index].bad_calls > 0) {
        return true;
    }
    uint64_t step = steps_of(context->clock, result->moment);
    *finding = (Finding){.operator_index = result->operator_index,
                         .call = result->call,
                         .last_call = result->call,
                         .count = 1,
                         .step = step,
                         .last_step = step,
                         .step_count = step > 0,
                         .sequence = result->sequence,
                         .collectives = result->collectives,
                         .time = result->time,
                         .value = worst_value(values_written(blame.output)),
                         .cause = CAUSE_COMPUTED,
                         .fate = FATE_UNREAD};
    episodes->discoveries++;
    return evidence_gather(finding, context, &blame);
}

// Removes the provisional finding if this is the result that it stood in for.
static void withdraw_provisional(Episodes *episodes, const CallResult *result) {
    Finding *finding = &episodes->provisional;
    if (finding->call && finding->operator_index == result->operator_index &&
        result->call + result->calls > finding->call) {
        finding_free(finding);
        *finding = (Finding){0};
        episodes->discoveries++;
    }
}

bool tracker_add(Tracker *tracker, const CallResult *result) {
    if (result->is_provisional) {
        return add_provisional(
            &tracker->episodes,
            &(CallContext){&tracker->report, &tracker->memory, &tracker->clock, result});
    }
    withdraw_provisional(&tracker->episodes, result);
    while (tracker->earlier_calls.count <= result->operator_index) {
        if (!LIST_APPEND(&tracker->earlier_calls)) {
            return false;
        }
    }
    EarlierCalls *earlier = &tracker->earlier_calls.items[result->operator_index];
    if (result->bad_calls == 0) {
        earlier->clean_at = result->sequence;
        return judge(tracker, result, earlier->clean_at);
    }
    OutputResult outputs[RESULT_MAX_OUTPUTS];
    CallResult marked = *result;
    marked.outputs = memcpy(outputs, result->outputs, result->output_count * sizeof *outputs);
    mark_narrowed_masks(result, outputs, &earlier->mask);
    return judge(tracker, &marked, earlier->clean_at);
}

bool tracker_is_quiet(const Tracker *tracker, size_t operator_index) {
    const Episodes *episodes = &tracker->episodes;
    bool is_quiet = tracker->memory.live.count == 0 && !episodes->provisional.call &&
                    operator_index < tracker->earlier_calls.count;
    for (unsigned kind = 0; is_quiet && episodes->producers.count > 0 && kind < PRODUCER_KINDS;
         kind++) {
        is_quiet = !episodes_producer(episodes, operator_index, kind);
    }
    return is_quiet;
}

bool tracker_add_quiet(Tracker *tracker, const QuietResult *result) {
    const CallId *id = &result->id;
    Memory *memory = &tracker->memory;
    Operator *op = &tracker->report.operators.items[id->operator_index];
    HistoryEntry entry = {.call = id->call, .step = steps_of(&tracker->clock, id->moment)};
    tracker->earlier_calls.items[id->operator_index].clean_at = result->sequence;
    tracker->episodes.has_settled_steps = steps_are_settled(&tracker->clock);
    episodes_note_step(&tracker->episodes, entry.step);
    op->method = result->method;
    op->checked_calls++;
    bool kept = true;
    Write write = {.sequence = result->sequence, .call = *id};
    for (size_t i = 0; i < result->output_count; i++) {
        const Operand *operand = result->outputs[i].operand;
        Footprint footprint = footprint_of_unmeasured_output(&memory->footprints, result->method,
                                                             id->operator_index, i, operand);
        write.extent = memory_claimed_extent(result->method, operand, footprint);
        writers_note(&memory->writers, &write);
        entry.figures = result->outputs[i].figures;
        kept &= statistics_add_output(op, operand, i, &entry, &memory->names);
    }
    return kept;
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
    tracker->report.steps = (Steps){tracker->clock.basis, tracker->clock.step};
    bool kept = episodes_conclude(&tracker->episodes, &tracker->report);
    return growth_warn(&tracker->report) && kept;
}

void tracker_free(Tracker *tracker) {
    episodes_free(&tracker->episodes);
    memory_free(&tracker->memory);
    free(tracker->earlier_calls.items);
    steps_free(&tracker->clock);
    report_free(&tracker->report);
}
