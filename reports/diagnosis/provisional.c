#include "reports/diagnosis/provisional.h"

// An operator that has been bad before is in the report already, as an origin or on a path.
// A -Inf is too likely a mask.
bool provisional_add(Episodes *episodes, const Scene *scene) {
    const CallResult *result = scene->result;
    Finding *finding = &episodes->provisional;
    Blame blame = {.output = result->outputs};
    while (blame.output < result->outputs + result->output_count &&
           !(values_written(blame.output) & ~HAS_NEG_INF)) {
        blame.output++;
    }
    if (finding->call || blame.output == result->outputs + result->output_count ||
        scene->report->operators.items[result->operator_index].bad_calls > 0) {
        return true;
    }
    uint64_t step = steps_of(scene->clock, result->moment);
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
    return evidence_gather(finding, scene, &blame);
}

void provisional_withdraw(Episodes *episodes, const CallResult *result) {
    Finding *finding = &episodes->provisional;
    if (finding->call && finding->operator_index == result->operator_index &&
        result->call + result->calls > finding->call) {
        finding_free(finding);
        *finding = (Finding){0};
        episodes->discoveries++;
    }
}
