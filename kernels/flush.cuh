// The flush kernel: moves a batch of probed launches' tallies into their records.
#ifndef FIRSTNAN_KERNELS_FLUSH_CUH
#define FIRSTNAN_KERNELS_FLUSH_CUH

#include "kernels/probe.h"
#include "kernels/record.cuh"

static_assert(FLUSH_THREADS == WARP, "a record is written by one warp");

extern "C" __global__ void __launch_bounds__(FLUSH_THREADS)
    firstnan_flush(const __grid_constant__ FlushLaunch launch) {
    const RecordTarget &target = launch.targets[blockIdx.x];
    ProbeTally &tally = reinterpret_cast<ProbeTally *>(launch.tallies)[blockIdx.x];
    ProbeOutput output = {};
    if (threadIdx.x < target.output_count) {
        output = tally.outputs[threadIdx.x];
    }
    write_record(target, {output.magnitude, any(output.counts), false}, tally.bad_inputs, [&] {
        uint64_t first = ~output.first_inverted;
        BadValues bad = {output.counts, first >> PROBE_SITE_BITS, output.last + 1, {}};
        bad.probe_site = first % (1U << PROBE_SITE_BITS);
        return bad;
    });
    __syncwarp();
    size_t used = offsetof(ProbeTally, outputs) + target.output_count * sizeof(ProbeOutput);
    clear_words(reinterpret_cast<uint32_t *>(&tally), used / sizeof(uint32_t));
    release_record(target);
}

#endif
