// The witness is an idle process beside the command. A signal does not say whether it was sent to
// firstnan alone, or to the process group or the whole job. Only in the last two cases does the
// witness get it too.
#ifndef FIRSTNAN_TOOL_RUN_WITNESS_H
#define FIRSTNAN_TOOL_RUN_WITNESS_H

#include <signal.h>
#include <stdbool.h>

typedef struct {
    pid_t pid; // not above 0 when there is none
    int channel;
} Witness;

// The signals to be asked about must be blocked. `command` is the tail of this process's argv.
Witness witness_start(char **command);

// Whether the witness got the same signal from the same sender. It waits a moment for the signal.
bool witness_got(const Witness *witness, const siginfo_t *signal_info);

void witness_stop(Witness *witness);

#endif
