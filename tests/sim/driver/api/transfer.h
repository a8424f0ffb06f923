// Checks copies and memsets, and queues them with the waits that NVIDIA's "API synchronization
// behavior" gives each kind.
#ifndef FIRSTNAN_SIM_DRIVER_API_TRANSFER_H
#define FIRSTNAN_SIM_DRIVER_API_TRANSFER_H

#include "tests/sim/driver/work/work.h"

typedef enum {
    TRANSFER_SYNCHRONOUS,
    TRANSFER_ASYNCHRONOUS,
    TRANSFER_READING_NOW // asynchronous, but the source may change once the call returns
} TransferMode;

typedef struct {
    CopyWork copy;
    CUmemorytype to_type, from_type; // as the program declared them
} Transfer;

Transfer transfer_linear(uint64_t to, CUmemorytype to_type, uint64_t from, CUmemorytype from_type,
                         size_t size);
Transfer transfer_of_volume(const CUDA_MEMCPY3D *copy);

CUresult transfer_check_set(const MemsetWork *set);
// Finds out which ends are pageable too.
CUresult transfer_check(Transfer *transfer);
CUresult transfer_copy(Transfer transfer, TransferMode mode, CUstream handle);
CUresult transfer_set(MemsetWork set, TransferMode mode, CUstream handle);

#endif
