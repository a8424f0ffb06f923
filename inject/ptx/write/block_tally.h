// A block tally is a few words after a block's dynamic shared memory. Each thread adds its peaks to
// it and counts itself done, and the last thread passes the peaks on to the launch's tally. No
// thread waits at its exit, so this suits a kernel whose threads may rely on each other to have
// ended. The host gives a launch a block tally only if there is room.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_BLOCK_TALLY_H
#define FIRSTNAN_INJECT_PTX_WRITE_BLOCK_TALLY_H

#include "inject/ptx/twin.h"
#include "inject/ptx/write/tally.h"

// The names of the registers that describe it.
typedef struct {
    const char *address;
    const char *is_there;
    const char *threads; // how many opened it; known only in the kernel itself
} BlockTally;

// This goes in the module, before any function.
void block_tally_declare(Text *module);

// This goes at the kernel's start.
BlockTally block_tally_declare_registers(Emitter *emitter);

// Every thread of the block must reach this code or have ended, and none may be waiting for
// another.
void block_tally_open(Emitter *emitter, const BlockTally *block_tally, const Twin *twin);

// Finds the kernel's block tally from within a device function.
BlockTally block_tally_find(Emitter *emitter);

// The code from these two may run only if the launch has a block tally. Add each peak that may be
// above the launch's, and then release them.
void block_tally_add_peak(Emitter *emitter, const BlockTally *block_tally, uint32_t output,
                          const char *peak, Width width);
void block_tally_release_peaks(Emitter *emitter);

// Each thread that opened the block tally must run this code once. The thread may end in it.
void block_tally_count_done(Emitter *emitter, const BlockTally *block_tally, const Twin *twin);

#endif
