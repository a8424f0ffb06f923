// Contexts, and each thread's stack of them.
#ifndef FIRSTNAN_SIM_DRIVER_CORE_CONTEXT_H
#define FIRSTNAN_SIM_DRIVER_CORE_CONTEXT_H

#include "tests/sim/driver/core/gate.h"
#include "tests/sim/driver/core/handle.h"

enum {
    MAX_PEERS = 8
};

// Never freed, since other threads may still have it current.
typedef struct CUctx_st {
    Handle handle;
    CUdevice device;
    bool is_primary;
    bool alive;
    uint64_t id; // a primary context gets a new one each time that it comes alive
    unsigned flags;
    CUresult fault; // the first device error, which all later work gives too
    size_t limits[CU_LIMIT_PERSISTING_L2_CACHE_SIZE + 1];
    CUfunc_cache cache_config;
    _Atomic uint64_t peers[MAX_PEERS]; // the IDs of contexts whose memory its kernels may reach
} Context;

void context_start(Context *context);

// The place of this ID among the context's peers, or -1. A free place has the ID 0.
int context_find_peer(const Context *context, uint64_t id);

// NULL when the thread has none.
Context *context_current(void);
CUresult context_push(Context *context);
Context *context_pop(void);

// Whether this is a live context. NULL, and anything else that a program may pass, is allowed.
CUresult context_check_alive(const Context *context);
// The same, and then the context's sticky error.
CUresult context_check(const Context *context);

#endif
