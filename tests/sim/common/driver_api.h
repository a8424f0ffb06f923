// NVIDIA's driver headers, with the older ABIs that they show only to a driver.
#ifndef FIRSTNAN_SIM_COMMON_DRIVER_API_H
#define FIRSTNAN_SIM_COMMON_DRIVER_API_H

#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include "inject/system/newer_calls.h"

#define PFN_cuLaunchOfTheFuture_v12040 PFN_cuLaunchKernel_v4000
#define PFN_cuMemcpyOfTheFuture_v12040 PFN_cuMemcpyDtoDAsync_v3020

// cudaProfilerTypedefs.h is in a package of its own, which a toolkit may lack.
typedef CUresult (*PFN_cuProfilerStart_v4000)(void);
typedef CUresult (*PFN_cuProfilerStop_v4000)(void);

#endif
