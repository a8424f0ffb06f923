// Reports a fault in a running kernel.
#include "tests/sim/ptx/machine/machine.h"

void machine_fault(const Warp *warp, const Instruction *op, unsigned lane, PtxStatus status,
                   const char *format, ...) {
    PtxMessage cause;
    FAILURE_FORMAT(cause, format);
    const unsigned *block = warp->block->id;
    // The kernel comes last, since a mangled name can fill the message.
    failure_raise(&warp->launch->failure, status,
                  "%s, at PTX line %u, in thread (%u,%u,%u) of block (%u,%u,%u) of kernel %s",
                  cause.text, op->line, machine_thread_id(warp, lane, 0),
                  machine_thread_id(warp, lane, 1), machine_thread_id(warp, lane, 2), block[0],
                  block[1], block[2], warp->launch->kernel->info.name);
}
