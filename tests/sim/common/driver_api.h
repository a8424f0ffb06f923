// NVIDIA's driver headers, with the older ABIs that they show only to a driver.
#ifndef FIRSTNAN_SIM_COMMON_DRIVER_API_H
#define FIRSTNAN_SIM_COMMON_DRIVER_API_H

#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaTypedefs.h>

// cudaProfilerTypedefs.h is in a package of its own, which a toolkit may lack.
typedef CUresult (*PFN_cuProfilerStart_v4000)(void);
typedef CUresult (*PFN_cuProfilerStop_v4000)(void);

#endif
