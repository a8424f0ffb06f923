// The reduction kernel: one launch scans all of an op's outputs and publishes the result.
//
// Each thread folds its share into one integer maximum, without a branch on the data. Only a
// thread whose maximum is not finite reads its share again, to count and locate what it met. The
// block that finishes last writes the record to host memory, so that a finding survives whatever
// happens to the device or the process afterwards.
#include "kernels/flush.cuh" // in this module, so that a context loads only one
#include "kernels/scan_count.cuh"
#include "kernels/scan_fold.cuh"
#include "kernels/scan_publish.cuh"

// The largest finite pattern in this thread's share of its block's region.
__device__ static uint64_t scan_share(const ScanLaunch &launch) {
    unsigned index = launch.region_count - 1;
    while (blockIdx.x < launch.regions[index].first_block) {
        index--;
    }
    const ScanRegion &region = launch.regions[index];
    uint64_t largest = fold_share(region);
    bool all_finite = largest < format_first_nonfinite(region_format(region));
    return all_finite ? largest : count_share(launch, index);
}

extern "C" __global__ void __launch_bounds__(SCAN_MAX_THREADS, SCAN_BLOCKS_PER_SM)
    firstnan_scan(const __grid_constant__ ScanLaunch launch) {
    uint64_t magnitude = scan_share(launch);
    if (launch.mode != SCAN_BEFORE && finish_block(launch, magnitude)) {
        publish(launch);
    }
}
