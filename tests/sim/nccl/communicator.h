// A communicator, whose unique ID is the path of the folder that its ranks share.
#ifndef FIRSTNAN_SIM_NCCL_COMMUNICATOR_H
#define FIRSTNAN_SIM_NCCL_COMMUNICATOR_H

#include "tests/sim/common/link.h"
#include "tests/sim/nccl/mail.h"

#include <stdatomic.h>

typedef struct ncclComm {
    Mailbox box;
    CUcontext context;
    CUdevice device;
    CUevent event;
    bool is_blocking;
    _Atomic ncclResult_t state;
    atomic_bool was_polled; // since it was last in progress
} Communicator;

// As in NCCL, one that is in progress refuses all calls but ncclCommGetAsyncError.
ncclResult_t communicator_check(const Communicator *comm);

#endif
