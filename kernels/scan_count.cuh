// The slow path: a thread that met NaN or Inf counts and locates them, and tells new from old.
//
// SCAN_BEFORE marks each non-finite value in two bitmaps, one of places and one of bit patterns.
// A value that SCAN_AFTER finds unmarked in either is certainly new. Comparing counts would not
// do: a kernel that fills a buffer of garbage lowers the count, even when it writes a NaN.
#ifndef FIRSTNAN_KERNELS_SCAN_COUNT_CUH
#define FIRSTNAN_KERNELS_SCAN_COUNT_CUH

#include "kernels/scan_changes.cuh"
#include "kernels/scan_fold.cuh"

// Small formats get a bit for each non-finite pattern. Larger ones share bits by a hash, except for
// the patterns that arithmetic makes: Inf, the default quiet NaN and the GPU's all-ones NaN.
__device__ inline unsigned pattern_bit(bool negative, uint64_t payload, uint64_t all_ones) {
    constexpr unsigned per_sign = SCAN_PATTERN_BITS / 2;
    unsigned bit = payload;
    if (all_ones >= per_sign && payload != 0) {
        unsigned hashed = 3 + static_cast<uint32_t>(payload ^ payload >> 32) % (per_sign - 3);
        bit = payload == all_ones ? 1 : payload == all_ones / 2 + 1 ? 2 : hashed;
    }
    return (negative ? per_sign : 0) + bit;
}

// A thread's view of a bitmap. Garbage comes in long runs, so remembering the last word used
// keeps nearly all of them from reaching memory.
struct Bitmap {
    uint32_t *words;
    unsigned cached_index = ~0U;
    uint32_t cached_word = 0;

    __device__ bool has(unsigned bit) {
        if (cached_index != bit / 32) {
            cached_index = bit / 32;
            cached_word = __ldcg(words + cached_index);
        }
        return cached_word >> bit % 32 & 1;
    }

    __device__ void set(unsigned bit) {
        if (!has(bit)) {
            cached_word |= 1U << bit % 32;
            atomicOr(words + cached_index, 1U << bit % 32);
        }
    }
};

// A thread's share is under 2^32 scalars of any region that fits in a GPU's memory.
struct ThreadCounts {
    uint32_t nan = 0, pos_inf = 0, neg_inf = 0;

    __device__ void add(bool is_inf, bool negative) {
        nan += !is_inf;
        pos_inf += is_inf && !negative;
        neg_inf += is_inf && negative;
    }

    __device__ void add_to(BadCounts &totals) const {
        add_count(totals.nan, nan);
        add_count(totals.pos_inf, pos_inf);
        add_count(totals.neg_inf, neg_inf);
    }
};

struct Counter {
    const ScanLaunch &launch;
    const ScanRegion &region;
    Bitmap places, patterns;
    const uint64_t first_nonfinite = format_first_nonfinite(region_format(region));
    ThreadCounts old = {}, fresh = {};
    uint64_t first_inverted = 0, last = 0;
    uint64_t largest_finite = 0;
    Checksum checksum = {};

    __device__ bool was_there_before(unsigned pattern, unsigned place) {
        if (launch.mode == SCAN_BEFORE) {
            patterns.set(pattern);
            places.set(place);
        }
        return launch.mode == SCAN_AFTER && patterns.has(pattern) && places.has(place);
    }

    __device__ void add_scalar(const Run &run, uint64_t offset) {
        uint64_t bits = run.load_scalar(offset);
        uint64_t magnitude = bits & magnitude_mask(region);
        if (magnitude < first_nonfinite) {
            largest_finite = max(largest_finite, magnitude);
            return;
        }
        bool negative = bits != magnitude;
        uint64_t payload = magnitude - first_nonfinite;
        bool is_inf = payload == 0 && format_has_inf(region_format(region));
        unsigned pattern = pattern_bit(negative, payload, magnitude_mask(region) - first_nonfinite);
        uint64_t index = run.first_index + offset;
        if (was_there_before(pattern, index >> region.place_shift)) {
            old.add(is_inf, negative);
        } else {
            fresh.add(is_inf, negative);
            first_inverted = max(first_inverted, ~index);
            last = max(last, index);
        }
    }

    __device__ void add_vector(const Run &run, uint64_t vector) {
        uint4 loaded = __ldg(run.vectors() + vector);
        if (launch.sums) {
            checksum.add((run.head << run.scalar_shift) + (vector + 1) * sizeof loaded - 1, loaded);
        }
        uint64_t magnitude = with_fold(run, [&](auto fold) {
            fold.add(loaded);
            return fold.result();
        });
        if (magnitude < first_nonfinite) {
            largest_finite = max(largest_finite, magnitude);
            return;
        }
#pragma unroll 1
        for (unsigned i = 0; i < run.per_vector; i++) {
            add_scalar(run, run.head + vector * run.per_vector + i);
        }
    }

    __device__ void add_edge(const Run &run, uint64_t offset) {
        if (launch.sums) {
            uint64_t bits = run.load_scalar(offset);
            checksum.add(offset << run.scalar_shift, make_uint4(bits, bits >> 32, 0, 0));
        }
        add_scalar(run, offset);
    }
};

struct Share {
    uint64_t largest_finite;
    bool has_fresh;
};

// Adds this thread's share to the region's tally. In SCAN_BEFORE, every value counts as fresh.
__device__ inline Share count_share(const ScanLaunch &launch, unsigned index) {
    const ScanRegion &region = launch.regions[index];
    ScanTally &tally = workspace_of(launch).tallies[index];
    uint32_t *places = reinterpret_cast<uint32_t *>(launch.place_map) + region.first_place;
    Counter counter{launch, region, {places}, {tally.patterns}};
    for_each_run(region, [&](const Run &run, unsigned member) {
#pragma unroll 1
        for (uint64_t vector = member; vector < run.vector_count; vector += region.team) {
            counter.add_vector(run, vector);
        }
#pragma unroll 1
        for (unsigned edge = member; edge < run.edge_count; edge += region.team) {
            counter.add_edge(run, run.edge_offset(edge));
        }
    });

    counter.checksum.flush();
    counter.old.add_to(tally.stale);
    bool has_fresh = counter.first_inverted != 0;
    if (has_fresh && launch.mode == SCAN_BEFORE) {
        counter.fresh.add_to(tally.before);
        raise_to(tally.first_held_inverted, counter.first_inverted);
    } else if (has_fresh) {
        counter.fresh.add_to(tally.fresh);
        raise_to(tally.first_inverted, counter.first_inverted);
        raise_to(tally.last, counter.last);
    }
    __threadfence();
    return {counter.largest_finite, has_fresh};
}

#endif
