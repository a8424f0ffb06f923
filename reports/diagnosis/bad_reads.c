#include "reports/diagnosis/bad_reads.h"

static void add_read(BadReads *reads, BadRead read) {
    for (size_t i = 0; i < reads->count; i++) {
        BadRead *known = &reads->items[i];
        if (known->episode == read.episode) {
            known->values |= read.values;
            known->is_held &= read.is_held;
            known->is_own |= read.is_own;
            return;
        }
    }
    if (reads->count < BAD_READ_LIMIT) {
        reads->items[reads->count++] = read;
    }
}

typedef struct {
    const LiveValues *live;
    uint64_t sequence;
    ValueSet values;
    uint64_t count;
} Search;

static bool matches(const Search *search, const LiveValue *value, Extent extent) {
    return live_value_is_in(value, extent, search->sequence) && (value->values & search->values);
}

static void add_match(BadReads *reads, const Search *search, const LiveValue *value) {
    add_read(reads, (BadRead){.episode = value->episode,
                              .values = value->values & search->values,
                              .count = search->count});
}

static bool add_sure_values(BadReads *reads, const Search *search, Extent extent) {
    bool found = false;
    for (size_t i = 0; i < search->live->count; i++) {
        const LiveValue *value = &search->live->values[i];
        if (!value->is_doubtful && matches(search, value, extent)) {
            add_match(reads, search, value);
            found = true;
        }
    }
    return found;
}

static void add_with_its_tensor(BadReads *reads, const Search *search, const LiveValue *found,
                                Extent extent) {
    for (size_t i = 0; i < search->live->count; i++) {
        const LiveValue *value = &search->live->values[i];
        if (value == found || (value->tensor == found->tensor && !value->is_doubtful &&
                               matches(search, value, extent))) {
            add_match(reads, search, value);
        }
    }
}

// Finds the match that is nearest to the extent's start, and among equals the latest. An extent
// that begins at 0 has no known start.
static const LiveValue *find_nearest(const Search *search, Extent extent) {
    const LiveValue *nearest = NULL;
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < search->live->count; i++) {
        const LiveValue *value = &search->live->values[i];
        uint64_t distance = value->tensor > extent.begin ? value->tensor - extent.begin : 0;
        distance = extent.begin ? distance : value->is_doubtful;
        if (distance <= least && matches(search, value, extent)) {
            nearest = value;
            least = distance;
        }
    }
    return nearest;
}

// A gather can reach further than it has before, as far as the end of its allocation. But an upload
// at the address that it points to is the likelier explanation.
static const LiveValue *find_beyond(const Memory *memory, const Search *search,
                                    const Operand *input) {
    const LiveValue *value = find_nearest(search, input->extent);
    Extent start = {input->extent.begin, input->extent.begin + 1};
    if (value && value->tensor > start.begin) {
        const Write *write = writers_find(&memory->writers, start, search->sequence);
        return write && write->is_upload ? NULL : value;
    }
    return value;
}

// Returns false if the input held NaN or Inf that no live value accounts for.
static bool search_input(BadReads *reads, const Memory *memory, const CallResult *result,
                         size_t index) {
    const InputResult *input = &result->inputs[index];
    Search search = {&memory->live, result->sequence, input->values ? input->values : HAS_ANY,
                     input->detail.range.nonfinite};
    Footprint footprint = footprint_of_input(&memory->footprints, result, index);
    if (input->state == INPUT_UNKNOWN) {
        add_sure_values(reads, &search, input->operand.extent);
        return true;
    }
    if (add_sure_values(reads, &search, footprint.extent)) {
        return true;
    }
    Extent address = {input->bad_address, input->bad_address + 1};
    const LiveValue *value = find_nearest(&search, input->bad_address ? address : footprint.extent);
    if (!value && !input->bad_address && !footprint.is_exact) {
        value = find_beyond(memory, &search, &input->operand);
    }
    if (value) {
        add_with_its_tensor(reads, &search, value, input->operand.extent);
    }
    return value != NULL;
}

// A scan cannot tell whether a kernel read the values in its output, overwrote them with more of
// the same, or left them alone.
static void search_inferred_output(BadReads *reads, const LiveValues *live,
                                   const CallResult *result, const OutputResult *output) {
    for (size_t i = 0; i < live->count; i++) {
        const LiveValue *value = &live->values[i];
        bool is_own = value->writer == result->operator_index;
        if (value->is_doubtful || (is_own && output->replaced) ||
            !live_value_is_in(value, output->operand.extent, result->sequence)) {
            continue;
        }
        if (is_own && value->episode->finding.operator_index == result->operator_index) {
            reads->repeated = value->episode;
        } else {
            add_read(reads, (BadRead){.episode = value->episode,
                                      .values = value->values,
                                      .is_held = !output->replaced,
                                      .is_own = is_own});
        }
    }
}

static bool is_inferred_output(const CallResult *result, const Operand *input) {
    for (size_t i = 0; method_sees_only_changes(result->method) && i < result->output_count; i++) {
        if (result->outputs[i].operand.extent.begin == input->extent.begin) {
            return true;
        }
    }
    return false;
}

void bad_reads_find(BadReads *reads, const Memory *memory, const CallResult *result) {
    reads->count = reads->unexplained_inputs = 0;
    reads->repeated = NULL;
    for (size_t i = 0; i < result->input_count; i++) {
        const InputResult *input = &result->inputs[i];
        if (input->state != INPUT_FINITE && !input->operand.integer.bits &&
            !is_inferred_output(result, &input->operand)) {
            reads->unexplained_inputs |= (uint32_t)!search_input(reads, memory, result, i)
                                         << i % 32;
        }
    }
    Search search = {&memory->live, result->sequence, HAS_ANY, 0};
    for (size_t i = 0; memory->live.count > 0 && i < result->output_count; i++) {
        const OutputResult *output = &result->outputs[i];
        if (method_sees_only_changes(result->method)) {
            search_inferred_output(reads, &memory->live, result, output);
        } else if (output->operand.is_read || result->only_looks) {
            add_sure_values(reads, &search, output->bad_extent);
        }
    }
}
