#include "reports/diagnosis/quiet.h"

#include "reports/diagnosis/statistics.h"

bool tracker_is_quiet(const Tracker *tracker, size_t operator_index) {
    const Episodes *episodes = &tracker->episodes;
    bool is_quiet = tracker->memory.live.count == 0 && !episodes->provisional.call &&
                    operator_index < tracker->pasts.count;
    for (unsigned kind = 0; is_quiet && episodes->culprits.count > 0 && kind < CULPRIT_KINDS;
         kind++) {
        is_quiet = !episodes_culprit(episodes, operator_index, kind);
    }
    return is_quiet;
}

bool tracker_add_quiet(Tracker *tracker, const QuietResult *result) {
    const CallId *id = &result->id;
    Memory *memory = &tracker->memory;
    Operator *op = &tracker->report.operators.items[id->operator_index];
    HistoryEntry entry = {.call = id->call, .step = steps_of(&tracker->clock, id->moment)};
    tracker->pasts.items[id->operator_index].clean_at = result->sequence;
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
