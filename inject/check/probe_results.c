#include "inject/check/probe_results.h"

#include <math.h>
#include <string.h>

#include "inject/probes/making.h"
#include "inject/program/allocations.h"
#include "inject/program/scalars.h"
#include "inject/ranges.h"

// An operand that the call did not touch says nothing of later calls, and so stays unknown.
static Detail read_detail(const QueuedOp *queued, const Record *record, size_t place,
                          const Operand *operand) {
    if (!queued->is_detailed || place >= queued->twin->detail_count ||
        record->probe.details[place].count == 0) {
        return (Detail){0};
    }
    const ProbeDetail *detail = &record->probe.details[place];
    return (Detail){{~detail->begin_inverted, detail->end},
                    range_of_detail(operand, detail, queued->id.call)};
}

// The pointer that a probed store's index counts from: its operand's, else the nearest parameter
// below it, else the start of its allocation.
static uint64_t find_base(const QueuedOp *queued, uint64_t address, OutputResult *output) {
    uint64_t base = output->operand.extent.begin;
    if (base != 0) {
        return queued->has_moved ? 0 : base;
    }
    for (size_t i = 0; i < queued->candidate_count; i++) {
        Extent extent = queued->candidates[i].extent;
        if (base < extent.begin && extent.begin <= address && address < extent.end) {
            base = extent.begin;
            output->bad_name = queued->candidates[i].name;
        }
    }
    Allocation allocation;
    return base == 0 && allocations_find(address, &allocation) ? allocation.extent.begin : base;
}

static void locate(const QueuedOp *queued, const Record *record, const BadValues *bad,
                   OutputResult *output) {
    uint64_t base = find_base(queued, bad->begin, output);
    unsigned bytes = format_element_bytes(output->operand.dtype);
    bool has_base = base != 0 && base <= bad->begin;
    output->first_index = has_base ? (bad->begin - base) / bytes : UNKNOWN_INDEX;
    output->last_index = has_base ? (bad->end - 1 - base) / bytes : UNKNOWN_INDEX;
    if (has_base && output->detail.range.call == record->bad_call) {
        output->elements = (output->detail.touched.end - base) / bytes;
    }
    if (bad->probe.site < queued->twin->sites.count) {
        const TwinSite *site = &queued->twin->sites.items[bad->probe.site];
        output->source = (SourceLine){site->file, site->line};
    }
}

static bool has_nonfinite_argument(const QueuedOp *queued) {
    OpArgument arguments[OP_MAX_ARGUMENTS];
    size_t count = queued->kernel ? scalars_decode(arguments, queued->kernel, &queued->scalars) : 0;
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        found |= !isfinite(arguments[i].number);
    }
    return found;
}

size_t probe_read(const QueuedOp *queued, const Record *record, bool saw_all_loads,
                  InputResult *inputs, OutputResult *outputs) {
    uint32_t loaded = record->probe.loaded;
    for (size_t i = 0; i < queued->output_count; i++) {
        OutputResult *output = &outputs[i];
        output->detail = read_detail(queued, record, i, &output->operand);
        if (values_written(output)) {
            locate(queued, record, &record->bad[i], output);
            output->making =
                making_judge(&queued->twin->outputs.items[i], record->bad[i].probe.ways,
                             values_written(output), loaded, has_nonfinite_argument(queued));
        }
    }
    for (size_t i = 0; i < queued->input_count; i++) {
        const Operand *operand = &queued->inputs[i];
        ValueSet values = making_loaded_values(loaded, i);
        InputState unless_bad = saw_all_loads ? INPUT_FINITE : INPUT_UNKNOWN;
        inputs[i] =
            (InputResult){.operand = *operand,
                          .state = values ? INPUT_BAD : unless_bad,
                          .values = values,
                          .detail = read_detail(queued, record, queued->output_count + i, operand)};
    }
    return queued->input_count;
}

bool probe_record_alarm(const QueuedOp *queued, uint64_t alarm, Record *record) {
    uint32_t site = alarm % (1 << PROBE_ALARM_BITS) >> PROBE_KIND_BITS;
    unsigned kind = alarm % (1 << PROBE_KIND_BITS);
    if (site >= queued->twin->sites.count) {
        return false;
    }
    uint32_t output = queued->twin->sites.items[site].output;
    memset(record, 0, sizeof *record);
    record->bad_calls = 1;
    record->bad_outputs = 1U << output;
    record->bad_sequence = queued->sequence;
    record->bad_call = queued->id.call;
    record->bad[output] =
        (BadValues){.counts = {kind == 0, kind == 1, kind > 1}, .probe = {site, WAYS_UNKNOWN}};
    return true;
}
