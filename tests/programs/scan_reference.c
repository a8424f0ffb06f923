// Runs the real scan kernel, as the library plans it, and compares each record with what a plain
// loop on the CPU finds. The reference decodes the formats by their field widths, and shares no
// code with the kernel.
#include <cuda.h>
#include <inttypes.h>

#include "inject/check/scan_plan.h"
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
    CUdeviceptr arena, workspace, place_map;
    Record *record;
    uint64_t sequence;
} device;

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

static void scan(const Tensor *tensors, size_t count, ScanMode mode, unsigned multiprocessors,
                 uint32_t place_map_words) {
    ScanPlan plan;
    scan_plan(&plan, tensors, count, multiprocessors, place_map_words);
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
    for (uint64_t i = scalar_count(&placed->tensor); i-- > 0;) {
        uint64_t bits = load(arena, placed, i);
        Class class = classify(format, bits);
        if (class == FINITE && (bits & ones(sign_position(format))) > magnitude) {
            magnitude = bits & ones(sign_position(format));
        } else if (class != FINITE && (!before || load(before, placed, i) != bits)) {
            counts[class]++;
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
        expect("the first address", bad->begin, device.arena + scalar_offset(placed, first));
        expect("the size", bad->scan.elements,
               scalar_count(&placed->tensor) / layouts[format].parts);
    }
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
        if (random_below(100) < percent) {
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
    int status = RUN_SCENARIO(scenarios, argc, argv);
    printf("%" PRIu64 " scans agreed\n", device.sequence);
    return status;
}
