// The state of a running launch: its blocks, their warps, and the calls that those are in.
#ifndef FIRSTNAN_SIM_PTX_MACHINE_H
#define FIRSTNAN_SIM_PTX_MACHINE_H

#include "tests/sim/ptx/machine/code.h"

enum {
    MAX_WARPS = 32,
    BARRIER_COUNT = 16,
    CACHED_SPANS = 16,
    // The shared memory that cooperative groups use from sm_80 on, well clear of the kernel's own.
    RESERVED_SHARED_ADDRESS = 1 << 23,
    RESERVED_SHARED_BYTES = 1024,
    // What unwritten memory holds: large and finite in every float format, and no valid address.
    GARBAGE_BYTE = 0x5b
};

#define GARBAGE (UINT64_MAX / UINT8_MAX * GARBAGE_BYTE)

// Where a cooperative launch finds the counter for its grid-wide barrier.
#define GRID_WORKSPACE_ADDRESS (UINT64_C(1) << 47)

typedef struct Planter Planter;
typedef struct FloatHistory FloatHistory;
typedef struct Block Block;

// One call, shared by the lanes that made it together.
typedef struct Frame {
    const Code *code;
    struct Frame *caller; // or the next spare frame
    const Instruction *call;
    unsigned depth;
    Lanes lanes; // those that have not yet left
    uint64_t local_start;
    uint64_t local_end;
    Row *registers;
    uint32_t register_capacity;
} Frame;

typedef enum {
    STRAND_READY,
    STRAND_RESTING, // it was polling, so the warp's other lanes go first
    STRAND_AT_WARP_SYNC,
    STRAND_AT_BARRIER
} StrandState;

// Lanes of a warp that are at the same instruction of the same call.
typedef struct {
    const Instruction *op;
    Frame *frame;
    Lanes lanes;
    StrandState state;
} Strand;

// What each lane has brought to a shuffle, a vote or the like.
typedef struct {
    Row offered;
    Lanes members[WARP_SIZE];
} Exchange;

struct Warp {
    Row *banks[2];
    Frame *frame;
    struct Launch *launch;
    Block *block;
    unsigned index;
    Lanes alive;
    bool has_started;
    bool has_arrived; // at a block barrier
    unsigned polls;   // accesses of the kind that spin loops make, since it last gave way
    unsigned char *local;
    uint64_t local_stride; // from one lane's local memory to the next's
    FloatHistory *history;
    unsigned strand_count;
    Strand strands[WARP_SIZE];
    Exchange exchange;
};

typedef struct {
    uint32_t waiting; // one bit a warp
    unsigned arrived_warps;
    unsigned expected_warps; // 0 for all that are alive
    unsigned voters;
    unsigned ayes;
} Barrier;

struct Block {
    Block *next;
    unsigned id[3];
    unsigned char *shared;
    unsigned live_warps;
    uint16_t order[MAX_WARPS];
    Barrier barriers[BARRIER_COUNT];
    Barrier released; // the one whose warps are being let go
    Warp *warps;
    alignas(16) unsigned char reserved_shared[RESERVED_SHARED_BYTES];
};

typedef struct Launch {
    const PtxKernel *kernel;
    const Code *entry;
    const PtxLaunch *request;
    const PtxMemory *memory;
    PtxCounters counters;
    Failure failure;
    BumpAllocator allocator;
    unsigned thread_count;
    unsigned warp_count;
    uint16_t *thread_ids[3]; // x, y and z of each lane of each warp
    uint64_t shared_bytes;
    unsigned char *params;
    PtxSpan spans[CACHED_SPANS];
    unsigned spans_resolved;
    uint32_t grid_workspace[2];
    Lookup *atomic_counts;
    Frame *spare_frames;
    Planter *planter; // NULL unless a NaN is to be planted
} Launch;

// Ends the launch, naming the kernel, the PTX line and the thread.
_Noreturn void machine_fault(const Warp *warp, const Instruction *op, unsigned lane,
                             PtxStatus status, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

INLINE unsigned machine_thread_id(const Warp *warp, unsigned lane, unsigned axis) {
    return warp->launch->thread_ids[axis][warp->index * WARP_SIZE + lane];
}

#endif
