// Runs the real scan kernel, as the library plans it, and compares each record with what a plain
// loop on the CPU finds. The reference decodes the formats by their field widths, and shares no
// code with the kernel.
#include <cuda.h>
#include <inttypes.h>
#include <sys/param.h>

#include "inject/scan/plan.h"
#include "tests/programs/support.h"

enum {
    ARENA_BYTES = 4 << 20,
    PLACE_MAP_WORDS = 1 << 17,
    MAX_BATCHES = 5
};

static const struct {
    unsigned exponent_bits, mantissa_bits, parts;
} layouts[FORMAT_COUNT] = {
    [FORMAT_F64] = {11, 52, 1}, [FORMAT_F32] = {8, 23, 1}, [FORMAT_F16] = {5, 10, 1},
    [FORMAT_BF16] = {8, 7, 1},  [FORMAT_E4M3] = {4, 3, 1}, [FORMAT_E5M2] = {5, 2, 1},
    [FORMAT_C32] = {8, 23, 2},  [FORMAT_C64] = {11, 52, 2}};

typedef enum {
    FINITE,
    IS_NAN,
    POS_INF,
    NEG_INF
} Class;

// A tensor, and where each of its batches starts in the arena.
typedef struct {
    Tensor tensor;
    size_t starts[MAX_BATCHES];
} Placed;

static struct {
    CUfunction kernel;
    CUdeviceptr arena, workspace, place_map, sums, bad_calls;
    Record *record;
    uint64_t sequence;
} device;

// What the next scans do besides.
static struct {
    const Placed *inputs;
    size_t input_count;
    bool measures;
} extras;

static unsigned char arena[ARENA_BYTES], arena_before[ARENA_BYTES];
static size_t arena_used;
static uint64_t random_state = 1;

static uint64_t random_below(uint64_t bound) {
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % bound;
}

static unsigned sign_position(FloatFormat format) {
    return layouts[format].exponent_bits + layouts[format].mantissa_bits;
}

static size_t scalar_size(FloatFormat format) {
    return (sign_position(format) + 1) / 8;
}

static uint64_t ones(unsigned count) {
    return (UINT64_C(1) << count) - 1;
}

static Class classify(FloatFormat format, uint64_t bits) {
    unsigned mantissa_bits = layouts[format].mantissa_bits;
    uint64_t mantissa = bits & ones(mantissa_bits);
    uint64_t top_exponent = ones(layouts[format].exponent_bits);
    if ((bits >> mantissa_bits & top_exponent) != top_exponent) {
        return FINITE;
    }
    if (format == FORMAT_E4M3) {
        return mantissa == ones(mantissa_bits) ? IS_NAN : FINITE;
    }
    if (mantissa != 0) {
        return IS_NAN;
    }
    return bits >> sign_position(format) ? NEG_INF : POS_INF;
}

static uint64_t random_finite(FloatFormat format) {
    uint64_t bits;
    do {
        bits = random_below(2) << sign_position(format) | random_below(ones(sign_position(format)));
    } while (classify(format, bits) != FINITE);
    return bits;
}

// Inf, or one of the NaNs that arithmetic makes; never the all-ones pattern of garbage.
static uint64_t random_nonfinite(FloatFormat format) {
    uint64_t inf = ones(layouts[format].exponent_bits) << layouts[format].mantissa_bits;
    if (format == FORMAT_E4M3 || random_below(3) == 0) {
        return ones(sign_position(format));
    }
    return random_below(2) << sign_position(format) | inf;
}

static uint64_t scalar_count(const Tensor *tensor) {
    return tensor->rows * layouts[tensor->format].parts * tensor->columns * tensor->batches;
}

static size_t scalar_offset(const Placed *placed, uint64_t index) {
    const Tensor *tensor = &placed->tensor;
    uint64_t parts = layouts[tensor->format].parts;
    uint64_t column = index / (tensor->rows * parts);
    uint64_t in_batch =
        column % tensor->columns * tensor->leading * parts + index % (tensor->rows * parts);
    return placed->starts[column / tensor->columns] + in_batch * scalar_size(tensor->format);
}

static bool belongs(const Tensor *tensor, uint64_t index) {
    uint64_t element = index / layouts[tensor->format].parts;
    int64_t depth = (int64_t)(element % tensor->rows - element / tensor->rows % tensor->columns);
    return !tensor->is_banded || (-tensor->above <= depth && depth <= tensor->below);
}

static uint64_t load(const unsigned char *memory, const Placed *placed, uint64_t index) {
    uint64_t bits = 0;
    memcpy(&bits, memory + scalar_offset(placed, index), scalar_size(placed->tensor.format));
    return bits;
}

static void store(const Placed *placed, uint64_t index, uint64_t bits) {
    memcpy(arena + scalar_offset(placed, index), &bits, scalar_size(placed->tensor.format));
}

// New room is all NaN, so reading any padding shows.
static size_t take_room(size_t bytes, size_t misalignment) {
    size_t start = (arena_used + 31) / 16 * 16 + misalignment;
    CHECK(start + bytes + 16 > ARENA_BYTES);
    memset(arena + arena_used, 0xff, start + bytes + 16 - arena_used);
    arena_used = start + bytes + 16;
    return start;
}

static Placed place_vector(FloatFormat format, uint64_t length, size_t misalignment) {
    size_t start = take_room(length * layouts[format].parts * scalar_size(format), misalignment);
    return (Placed){tensor_vector("", format, device.arena + start, length), {start}};
}

static Placed place_random(uint64_t most_rows) {
    FloatFormat format = random_below(FORMAT_COUNT);
    size_t element = layouts[format].parts * scalar_size(format);
    Placed placed = {.tensor = {.format = format, .indirect = random_below(4) == 0}};
    Tensor *tensor = &placed.tensor;
    tensor->rows = 1 + random_below(1 + random_below(most_rows));
    tensor->columns = 1 + random_below(random_below(2) ? 1 : most_rows / tensor->rows);
    tensor->leading = tensor->rows + random_below(2) * random_below(4);
    tensor->batches = 1 + random_below(2) * random_below(MAX_BATCHES);
    size_t stride = tensor->leading * tensor->columns + random_below(2) * random_below(9);
    size_t start = take_room(stride * element * tensor->batches,
                             random_below(16 / scalar_size(format)) * scalar_size(format));
    bool backwards = random_below(4) == 0;
    tensor->batch_stride = backwards ? -(int64_t)stride : (int64_t)stride;
    for (size_t i = 0; i < tensor->batches; i++) {
        placed.starts[i] = start + (backwards ? tensor->batches - 1 - i : i) * stride * element;
    }
    tensor->address = device.arena + placed.starts[0];
    if (tensor->indirect) {
        size_t table = take_room(tensor->batches * sizeof(uint64_t), 0);
        for (size_t i = 0; i < tensor->batches; i++) {
            uint64_t address = device.arena + placed.starts[i];
            memcpy(arena + table + i * sizeof address, &address, sizeof address);
        }
        tensor->address = device.arena + table;
        tensor->batch_stride = 0;
    }
    return placed;
}

// Triangles, with and without their diagonals, and narrower bands.
static void cut_to_a_band(Tensor *tensor) {
    tensor->is_banded = true;
    tensor->below = random_below(3) ? (int64_t)random_below(6) - 1 : INT64_MAX / 2;
    tensor->above = random_below(3) ? (int64_t)random_below(6) - 1 : INT64_MAX / 2;
}

static void scan(const Tensor *tensors, size_t count, ScanMode mode, unsigned multiprocessors,
                 uint32_t place_map_words) {
    ScanPlan plan;
    scan_plan(&plan, tensors, count, multiprocessors);
    scan_plan_places(&plan, place_map_words);
    for (size_t i = 0; i < extras.input_count; i++) {
        scan_plan_add_input(&plan, &extras.inputs[i].tensor);
    }
    plan.launch.bad_calls = device.bad_calls;
    plan.launch.sums = extras.measures ? device.sums : 0;
    plan.launch.workspace = device.workspace;
    plan.launch.place_map = device.place_map;
    plan.launch.target.record = (uintptr_t)device.record;
    plan.launch.target.sequence = ++device.sequence;
    plan.launch.target.output_count = count;
    plan.launch.mode = mode;
    CHECK(cuLaunchKernel(device.kernel, plan.blocks, 1, 1, plan.threads, 1, 1, 0, NULL,
                         (void *[]){&plan.launch}, NULL));
    CHECK(cuStreamSynchronize(NULL));
    CHECK(mode != SCAN_BEFORE && device.record->sequence != device.sequence);
}

static void scan_arena(const Placed *placed, size_t count, ScanMode mode,
                       unsigned multiprocessors) {
    Tensor tensors[SCAN_MAX_REGIONS];
    for (size_t i = 0; i < count; i++) {
        tensors[i] = placed[i].tensor;
    }
    CHECK(cuMemcpyHtoD(device.arena, arena, arena_used));
    scan(tensors, count, mode, multiprocessors, PLACE_MAP_WORDS);
}

static void expect(const char *what, uint64_t actual, uint64_t expected) {
    if (actual != expected) {
        fprintf(stderr, "scan %" PRIu64 ": %s is %#" PRIx64 ", and should be %#" PRIx64 "\n",
                device.sequence, what, actual, expected);
        exit(EXIT_FAILURE);
    }
}

// With `before`, a value that has not changed since is not the op's.
static void compare(const Placed *placed, size_t region, const unsigned char *before) {
    FloatFormat format = placed->tensor.format;
    uint64_t counts[4] = {0};
    uint64_t magnitude = 0;
    uint64_t first = UINT64_MAX;
    uint64_t last = 0;
    for (uint64_t i = scalar_count(&placed->tensor); i-- > 0;) {
        if (!belongs(&placed->tensor, i)) {
            continue;
        }
        uint64_t bits = load(arena, placed, i);
        Class class = classify(format, bits);
        if (class == FINITE && (bits & ones(sign_position(format))) > magnitude) {
            magnitude = bits & ones(sign_position(format));
        } else if (class != FINITE && (!before || load(before, placed, i) != bits)) {
            counts[class]++;
            last = MAX(last, i);
            first = i;
        }
    }
    const Record *record = device.record;
    expect("the magnitude", record->magnitudes[region], magnitude);
    bool is_bad = record->bad_calls > 0 && record->bad_outputs >> region & 1;
    expect("badness", is_bad, first != UINT64_MAX);
    if (is_bad) {
        const BadValues *bad = &record->bad[region];
        expect("the count of NaN", bad->counts.nan, counts[IS_NAN]);
        expect("the count of +Inf", bad->counts.pos_inf, counts[POS_INF]);
        expect("the count of -Inf", bad->counts.neg_inf, counts[NEG_INF]);
        expect("the first index", bad->scan.first_index, first / layouts[format].parts);
        expect("the last index", bad->scan.last_index, last / layouts[format].parts);
        expect("the first address", bad->begin, device.arena + scalar_offset(placed, first));
        expect("the size", bad->scan.elements,
               scalar_count(&placed->tensor) / layouts[format].parts);
    }
}

// The value's rank among all of its type, as a signed number.
static int64_t rank_of(const Tensor *tensor, uint64_t bits) {
    unsigned sign = sign_position(tensor->format);
    if (tensor->integer.is_unsigned) {
        return (int64_t)(bits - ones(sign) - 1);
    }
    int64_t rest = (int64_t)(bits & ones(sign));
    if (tensor->integer.bits) {
        return bits >> sign ? rest - (int64_t)ones(sign) - 1 : rest;
    }
    return bits >> sign ? -rest - 1 : rest;
}

// The kernel's keys are those ranks, counted from the lowest.
static RangeTally tally_of(const unsigned char *memory, const Placed *placed) {
    const Tensor *tensor = &placed->tensor;
    uint64_t sign = UINT64_C(1) << sign_position(tensor->format);
    RangeTally tally = {0};
    for (uint64_t i = 0; i < scalar_count(tensor); i++) {
        if (!belongs(tensor, i)) {
            continue;
        }
        uint64_t bits = load(memory, placed, i);
        Class class = tensor->integer.bits ? FINITE : classify(tensor->format, bits);
        tally.count++;
        if (class == FINITE) {
            uint64_t key = (uint64_t)rank_of(tensor, bits) + sign;
            tally.zeros += bits == 0 || (bits == sign && !tensor->integer.bits);
            tally.lowest_inverted = MAX(tally.lowest_inverted, ~key);
            tally.highest = MAX(tally.highest, key);
        } else {
            uint64_t address = device.arena + scalar_offset(placed, i);
            tally.nonfinite++;
            tally.values |= 1U << (class - IS_NAN);
            tally.bad_address_inverted = MAX(tally.bad_address_inverted, ~address);
        }
    }
    return tally;
}

static void compare_input(const Placed *placed, size_t slot) {
    RangeTally expected = tally_of(arena, placed);
    const RangeTally *actual = &device.record->scan.inputs[slot];
    expect("whether an input was read whole", device.record->scan.whole_inputs >> slot & 1, true);
    expect("an input's count", actual->count, expected.count);
    expect("an input's zeros", actual->zeros, expected.zeros);
    expect("an input's lowest key", ~actual->lowest_inverted, ~expected.lowest_inverted);
    expect("an input's highest key", actual->highest, expected.highest);
    expect("an input's non-finite count", actual->nonfinite, expected.nonfinite);
    expect("an input's non-finite kinds", actual->values, expected.values);
    expect("an input's bad address", ~actual->bad_address_inverted, ~expected.bad_address_inverted);
}

// Each pattern is alone among zeros, in turn at each place of a head, four vectors and a tail.
static void every_pattern(FloatFormat format) {
    uint64_t length = (4 * 16 + 16) / scalar_size(format);
    for (uint64_t first = 0; first <= ones(sign_position(format) + 1); first += SCAN_MAX_REGIONS) {
        Placed placed[SCAN_MAX_REGIONS];
        arena_used = 0;
        for (size_t i = 0; i < SCAN_MAX_REGIONS; i++) {
            placed[i] = place_vector(format, length, 10);
            memset(arena + placed[i].starts[0], 0, length * scalar_size(format));
            store(&placed[i], (first + i) % length, first + i);
        }
        scan_arena(placed, SCAN_MAX_REGIONS, SCAN_EXACT, 1);
        for (size_t i = 0; i < SCAN_MAX_REGIONS; i++) {
            compare(&placed[i], i, NULL);
        }
    }
}

static void every_fp8(void) {
    every_pattern(FORMAT_E4M3);
    every_pattern(FORMAT_E5M2);
}

static void every_f16(void) {
    every_pattern(FORMAT_F16);
}

static void every_bf16(void) {
    every_pattern(FORMAT_BF16);
}

// Writes about `percent` of the scalars: none, a few or many of them not finite.
static void write_randomly(const Placed *placed, uint64_t percent) {
    uint64_t count = scalar_count(&placed->tensor);
    uint64_t expected_bad = (uint64_t[]){0, 1, 3, count / 3}[random_below(4)];
    for (uint64_t i = 0; i < count; i++) {
        if (belongs(&placed->tensor, i) && random_below(100) < percent) {
            bool bad = random_below(count) < expected_bad;
            store(placed, i, (bad ? random_nonfinite : random_finite)(placed->tensor.format));
        }
    }
}

static void random_trials(bool over_garbage) {
    for (int trial = 0; trial < 300; trial++) {
        Placed placed[SCAN_MAX_REGIONS];
        size_t count = 1 + random_below(2) * random_below(SCAN_MAX_REGIONS);
        unsigned multiprocessors = (unsigned[]){1, 2, 7, 132}[random_below(4)];
        arena_used = 0;
        for (size_t i = 0; i < count; i++) {
            placed[i] = place_random((trial % 8 == 0 ? 12000 : 400) / count);
            if (trial % 3 == 0) {
                cut_to_a_band(&placed[i].tensor);
            }
        }
        if (over_garbage) {
            memcpy(arena_before, arena, arena_used);
            scan_arena(placed, count, SCAN_BEFORE, multiprocessors);
        }
        for (size_t i = 0; i < count; i++) {
            write_randomly(&placed[i], over_garbage ? random_below(101) : 100);
        }
        scan_arena(placed, count, over_garbage ? SCAN_AFTER : SCAN_EXACT, multiprocessors);
        for (size_t i = 0; i < count; i++) {
            compare(&placed[i], i, over_garbage ? arena_before : NULL);
        }
    }
}

static void random_shapes(void) {
    random_trials(false);
}

static void random_shapes_over_garbage(void) {
    random_trials(true);
}

static Placed place_input(uint64_t most_rows) {
    Placed input = place_random(most_rows);
    Tensor *tensor = &input.tensor;
    if (random_below(4) == 0) {
        cut_to_a_band(tensor);
    }
    write_randomly(&input, 100);
    store(&input, random_below(scalar_count(tensor)),
          random_below(2) << sign_position(tensor->format));
    if (layouts[tensor->format].parts == 1 && random_below(3) == 0) {
        tensor->integer = (IntegerType){8 * scalar_size(tensor->format), random_below(2)};
    }
    return input;
}

// One NaN leaves the look to one block, and an output full of them shares it among all.
static void random_inputs(void) {
    Placed inputs[SCAN_MAX_INPUTS];
    extras.inputs = inputs;
    for (int trial = 0; trial < 100; trial++) {
        arena_used = 0;
        Placed output = place_vector(FORMAT_F32, 1 + random_below(10000), 0);
        memset(arena + output.starts[0], trial % 2 ? 0xff : 0, output.tensor.rows * sizeof(float));
        store(&output, random_below(output.tensor.rows), 0x7fffffff);
        extras.input_count = 1 + random_below(2) * random_below(SCAN_MAX_INPUTS);
        for (size_t i = 0; i < extras.input_count; i++) {
            inputs[i] = place_input((trial % 8 < 2 ? 12000 : 400) / extras.input_count);
        }
        CHECK(cuMemsetD32(device.bad_calls, 0, 1));
        scan_arena(&output, 1, SCAN_EXACT, 2);
        for (size_t i = 0; i < extras.input_count; i++) {
            compare_input(&inputs[i], i);
        }
    }
}

// The output takes one warp. Clean calls do not use up the long looks.
static void looks_are_rationed(void) {
    Placed output = place_vector(FORMAT_F32, 1, 0);
    Placed inputs[] = {place_vector(FORMAT_F64, SCAN_SHORT_LOOK_BYTES / 8 + 64, 0),
                       place_vector(FORMAT_F64, 100, 0)};
    extras.inputs = inputs;
    extras.input_count = 2;
    for (int bad_call = 1; bad_call <= SCAN_LONG_LOOKS + 2; bad_call++) {
        store(&output, 0, 0);
        scan_arena(&output, 1, SCAN_EXACT, 2);
        store(&output, 0, 0x7fffffff);
        scan_arena(&output, 1, SCAN_EXACT, 2);
        const ScanEvidence *evidence = &device.record->scan;
        bool is_long = bad_call <= SCAN_LONG_LOOKS;
        expect("whether the large input was read whole", evidence->whole_inputs & 1, is_long);
        expect("how much of it was read", evidence->inputs[0].count,
               is_long ? inputs[0].tensor.rows : SCAN_SHORT_LOOK_BYTES / 8);
        compare_input(&inputs[1], 1);
    }
}

static void compare_held(const Placed *placed, size_t region) {
    RangeTally before = tally_of(arena_before, placed);
    const Record *record = device.record;
    expect("whether it held any", record->held_outputs >> region & 1, before.nonfinite > 0);
    if (before.nonfinite > 0) {
        expect("the kinds that it held", record->scan.held_values[region], before.values);
        expect("where it held one", record->scan.held_addresses[region],
               ~before.bad_address_inverted);
        uint64_t kept = 0; // two non-finite values that change places pass for old
        for (uint64_t i = 0; i < scalar_count(&placed->tensor); i++) {
            kept += classify(placed->tensor.format, load(arena, placed, i)) == NEG_INF &&
                    classify(placed->tensor.format, load(arena_before, placed, i)) != FINITE;
        }
        expect("the -Inf that it kept", record->scan.kept_neg_inf[region], kept);
    }
}

// The kernel hashes 16 aligned bytes at a time, so it may place a change that much too far.
static void compare_changes(const Placed *placed, size_t region) {
    size_t end = scalar_count(&placed->tensor) * scalar_size(placed->tensor.format);
    const size_t start = placed->starts[0];
    while (end > 0 && arena[start + end - 1] == arena_before[start + end - 1]) {
        end--;
    }
    unsigned stretches = device.record->scan.changed_stretches[region];
    expect("whether anything changed", stretches > 0, end > 0);
    expect("whether the stretches reach the change", scan_stretch_start(stretches) >= end, true);
    expect("whether the last of them is near it",
           end == 0 || scan_stretch_start(stretches - 1) < end + SCAN_VECTOR_BYTES, true);
}

// A kernel that changes nothing, one that writes one value, or one that swaps two.
static void change_a_little(const Placed *placed) {
    uint64_t first = random_below(1 + random_below(scalar_count(&placed->tensor)));
    uint64_t second = random_below(first + 1);
    uint64_t old = load(arena, placed, first);
    switch (random_below(3)) {
    case 1:
        store(placed, first, random_finite(placed->tensor.format));
        break;
    case 2:
        store(placed, first, load(arena, placed, second));
        store(placed, second, old);
        break;
    default:
        break;
    }
}

static void random_changes(void) {
    for (int trial = 0; trial < 100; trial++) {
        Placed placed[4];
        size_t count = 1 + random_below(4);
        arena_used = 0;
        for (size_t i = 0; i < count; i++) {
            FloatFormat format = random_below(FORMAT_COUNT);
            placed[i] = place_vector(format, 1 + random_below(trial % 8 ? 300 : 10000),
                                     random_below(2) * scalar_size(format));
            write_randomly(&placed[i], 100);
        }
        memcpy(arena_before, arena, arena_used);
        extras.measures = trial % 4 > 0;
        scan_arena(placed, count, SCAN_BEFORE, 2);
        for (size_t i = 0; i < count; i++) {
            change_a_little(&placed[i]);
        }
        scan_arena(placed, count, SCAN_AFTER, 2);
        for (size_t i = 0; i < count; i++) {
            compare_held(&placed[i], i);
            if (extras.measures) {
                compare_changes(&placed[i], i);
            }
        }
    }
}

// With a map of one word, a new NaN beside an equal old one shows only in the count.
static void coarse_places(void) {
    Placed placed = place_vector(FORMAT_F32, 4096, 0);
    memset(arena + placed.starts[0], 0, 4096 * sizeof(float));
    for (ScanMode mode = SCAN_BEFORE; mode <= SCAN_AFTER; mode++) {
        store(&placed, mode, 0x7fffffff);
        CHECK(cuMemcpyHtoD(device.arena, arena, arena_used));
        scan(&placed.tensor, 1, mode, 1, 1);
    }
    expect("the count of NaN", device.record->bad_calls * device.record->bad[0].counts.nan, 1);
    expect("the first index", device.record->bad[0].scan.first_index, SCAN_UNKNOWN_INDEX);
}

// Scans `tensor`, whose only NaN is an E4M3 at `offset`, in a zeroed allocation of 4 GiB and more.
static void find_far_nan(Tensor tensor, uint64_t offset, uint64_t index) {
    CHECK(cuMemAlloc((CUdeviceptr *)&tensor.address, offset + 64));
    bool is_vector = tensor.columns == 1;
    CHECK(cuMemsetD8(tensor.address, 0, is_vector ? offset : tensor.rows));
    CHECK(cuMemsetD8(tensor.address + offset - 32, 0, 96));
    CHECK(cuMemsetD8(tensor.address + offset, 0x7f, 1));
    scan(&tensor, 1, SCAN_EXACT, 132, PLACE_MAP_WORDS);
    expect("the count of NaN", device.record->bad_calls * device.record->bad[0].counts.nan, 1);
    expect("the first index", device.record->bad[0].scan.first_index, index);
    expect("the first address", device.record->bad[0].begin, tensor.address + offset);
}

static void stride_beyond_32_bits(void) {
    uint64_t leading = (UINT64_C(1) << 32) + 3;
    find_far_nan(
        (Tensor){.format = FORMAT_E4M3, .rows = 32, .columns = 2, .leading = leading, .batches = 1},
        leading + 7, 32 + 7);
}

static void length_beyond_32_bits(void) {
    uint64_t index = (UINT64_C(1) << 32) + 21;
    find_far_nan(tensor_vector("", FORMAT_E4M3, 0, index + 40), index, index);
}

static CUdeviceptr zeroed(size_t bytes) {
    CUdeviceptr address;
    CHECK(cuMemAlloc(&address, bytes));
    CHECK(cuMemsetD8(address, 0, bytes));
    return address;
}

int main(int argc, char **argv) {
    static const Scenario scenarios[] = {SCENARIO(every_fp8),
                                         SCENARIO(every_f16),
                                         SCENARIO(every_bf16),
                                         SCENARIO(random_shapes),
                                         SCENARIO(coarse_places),
                                         SCENARIO(random_inputs),
                                         SCENARIO(looks_are_rationed),
                                         SCENARIO(random_changes),
                                         SCENARIO(random_shapes_over_garbage),
                                         SCENARIO(stride_beyond_32_bits),
                                         SCENARIO(length_beyond_32_bits)};
    CUcontext context;
    CUmodule module;
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, scan_fatbin));
    CHECK(cuModuleGetFunction(&device.kernel, module, SCAN_KERNEL_NAME));
    CHECK(cuMemHostAlloc((void **)&device.record, sizeof(Record), CU_MEMHOSTALLOC_DEVICEMAP));
    device.arena = zeroed(ARENA_BYTES);
    device.workspace = zeroed(sizeof(ScanWorkspace));
    device.place_map = zeroed(PLACE_MAP_WORDS * sizeof(uint32_t));
    device.sums = zeroed(sizeof(uint32_t[SCAN_MAX_REGIONS][SCAN_STRETCHES]));
    device.bad_calls = zeroed(sizeof(uint32_t));
    int status = RUN_SCENARIO(scenarios, argc, argv);
    printf("%" PRIu64 " scans agreed\n", device.sequence);
    return status;
}
