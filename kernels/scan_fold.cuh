// The clean path: the largest sign-less bit pattern in a thread's share of a region.
#ifndef FIRSTNAN_KERNELS_SCAN_FOLD_CUH
#define FIRSTNAN_KERNELS_SCAN_FOLD_CUH

#include "kernels/scan_layout.cuh"

// Running maxima over vectors, each kept in the form that is cheapest to update for its width.
struct Fold64 {
    static constexpr uint64_t mask = 0x7fffffffffffffff;
    uint64_t largest = 0;

    __device__ void add(uint4 vector) {
        largest = max(largest, (uint64_t{vector.y} << 32 | vector.x) & mask);
        largest = max(largest, (uint64_t{vector.w} << 32 | vector.z) & mask);
    }
    __device__ uint64_t result() const {
        return largest;
    }
};

struct Fold32 {
    static constexpr uint32_t mask = 0x7fffffff;
    uint32_t largest = 0;

    __device__ void add(uint4 vector) {
        largest = max(max(largest, vector.x & mask), vector.y & mask);
        largest = max(max(largest, vector.z & mask), vector.w & mask);
    }
    __device__ uint64_t result() const {
        return largest;
    }
};

// Two 16-bit maxima side by side: one instruction from sm_90 on.
template <uint32_t mask>
struct PairFold {
    uint32_t pair = 0;

    __device__ void add(uint4 vector) {
        pair = __vmaxu2(__vmaxu2(pair, vector.x & mask), vector.y & mask);
        pair = __vmaxu2(__vmaxu2(pair, vector.z & mask), vector.w & mask);
    }
    __device__ uint64_t result() const {
        return max(pair >> 16, pair & 0xffff);
    }
};

using Fold16 = PairFold<0x7fff7fff>;

struct Fold8 {
    PairFold<0x007f007f> even;
    PairFold<0x7f007f00> odd;

    __device__ void add(uint4 vector) {
        even.add(vector);
        odd.add(vector);
    }
    __device__ uint64_t result() const {
        return max(even.result(), odd.result() >> 8);
    }
};

// Calls `use` with an empty fold for the run's width.
template <typename Use>
__device__ inline uint64_t with_fold(const Run &run, Use use) {
    switch (run.scalar_shift) {
    case 0:
        return use(Fold8());
    case 1:
        return use(Fold16());
    case 2:
        return use(Fold32());
    default:
        return use(Fold64());
    }
}

// The hot loop. All loads of a round are issued before the first is used.
template <typename Fold>
__device__ inline uint64_t fold_vectors(Fold fold, const uint4 *next, const uint4 *end,
                                        uint64_t team) {
    const uint4 *last_round = end - (SCAN_LOADS_IN_FLIGHT - 1) * team;
#pragma unroll 1
    while (reinterpret_cast<int64_t>(next) < reinterpret_cast<int64_t>(last_round)) {
        uint4 loaded[SCAN_LOADS_IN_FLIGHT];
#pragma unroll
        for (uint4 &vector : loaded) {
            vector = __ldg(next);
            next += team;
        }
#pragma unroll
        for (const uint4 &vector : loaded) {
            fold.add(vector);
        }
    }
#pragma unroll 1
    for (; next < end; next += team) {
        fold.add(__ldg(next));
    }
    return fold.result();
}

__device__ inline uint64_t fold_share(const ScanRegion &region) {
    uint64_t largest = 0;
    for_each_run(region, [&](const Run &run, unsigned member) {
        const uint4 *vectors = run.vectors();
        auto fold_run = [&](auto fold) {
            return fold_vectors(fold, vectors + member, vectors + run.vector_count, region.team);
        };
        largest = max(largest, with_fold(run, fold_run));
#pragma unroll 1
        for (unsigned edge = member; edge < run.edge_count; edge += region.team) {
            largest = max(largest, run.load_scalar(run.edge_offset(edge)) & magnitude_mask(region));
        }
    });
    return largest;
}

#endif
