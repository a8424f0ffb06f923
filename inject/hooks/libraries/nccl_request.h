// Works out from an NCCL call's arguments which buffers this rank sends and receives.
#ifndef FIRSTNAN_INJECT_HOOKS_LIBRARIES_NCCL_REQUEST_H
#define FIRSTNAN_INJECT_HOOKS_LIBRARIES_NCCL_REQUEST_H

#include "inject/hooks/hook.h"

enum {
    NO_REDUCTION = -1,
    NO_PARTNER = -1
};

// How much of a buffer a rank has, in units of the call's `count`.
typedef enum {
    NONE,
    ONE,
    ALL, // one for each rank
    ONE_AT_ROOT,
    ALL_AT_ROOT
} Share;

typedef struct {
    Share sends, receives;
    const void *sendbuff, *recvbuff;
    size_t count;
    int type, reduction, partner;
    void *comm;
    CUstream stream;
} NcclRequest;

// Before the real call. It opens a group of one, which the hook then closes.
void nccl_open_call(const Call *call, NcclRequest request);

#endif
