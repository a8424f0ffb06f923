// NCCL's one native kernel, which carries out all the calls of a group.
#ifndef FIRSTNAN_SIM_NCCL_KERNEL_H
#define FIRSTNAN_SIM_NCCL_KERNEL_H

#include "tests/sim/nccl/mail.h"

#include <stdbool.h>

enum {
    EVERY_RANK = -1,
    NO_RANK = -2,
    MAX_GROUP_CALLS = 32
};

// Every call sends a piece of `count` elements to some ranks, and gets one from some.
typedef struct {
    Mailbox *box;
    const void *sendbuff;
    void *recvbuff;
    size_t count;
    ncclDataType_t type;
    int to, from; // a rank, or one of the two above
    bool splits;  // each rank gets a piece of its own
    bool reduces; // the pieces that come are combined, and not laid side by side
    ncclRedOp_t op;
} Task;

typedef struct {
    size_t count;
    Task tasks[MAX_GROUP_CALLS];
} Plan;

// 0 for a type that is not simulated.
size_t type_bytes(ncclDataType_t type);

#endif
