// A desk is a few words behind a block's dynamic shared memory. Threads leave their peaks there and
// check out, and the last one raises the launch's. Nobody waits, so it suits a kernel whose threads
// may count on each other to have ended. The host gives a launch a desk only if there is room.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_DESK_H
#define FIRSTNAN_INJECT_PTX_WRITE_DESK_H

#include "inject/ptx/twin.h"
#include "inject/ptx/write/tally.h"

// Registers.
typedef struct {
    const char *address;
    const char *is_there;
    const char *threads; // that came to its opening; known in the kernel itself
} Desk;

// In the module, before any function.
void desk_declare(Text *module);

// At the kernel's start.
Desk desk_declare_registers(Emitter *emitter);

// Every thread of the block comes here, or has ended. None may be waiting for another.
void desk_open(Emitter *emitter, const Desk *desk, const Twin *twin);

// The same desk, from a device function.
Desk desk_find(Emitter *emitter);

// These two need a desk that is there. The first is for each peak that may be above the launch's.
void desk_leave_peak(Emitter *emitter, const Desk *desk, uint32_t output, const char *peak,
                     Width width);
void desk_release_peaks(Emitter *emitter);

// Once for each thread that came to the opening. The thread may end here.
void desk_check_out(Emitter *emitter, const Desk *desk, const Twin *twin);

#endif
