// Runs the user's command so that it gets the same signals, and ends in the same manner, as it
// would without firstnan.
#ifndef FIRSTNAN_TOOL_RUN_CHILD_H
#define FIRSTNAN_TOOL_RUN_CHILD_H

#include <signal.h>
#include <sys/types.h>

#include "tool/run/witness.h"

typedef struct {
    pid_t pid;
    sigset_t original_mask;
    Witness witness;
} Child;

// Returns 0 once the command runs. Otherwise it tells the user why not, and returns the exit
// status. From here on the relayed signals are blocked, so that they cannot end firstnan before its
// report.
int child_start(Child *child, char **command);

// Relays signals until the command ends, and returns its status as `waitpid` does.
int child_wait(Child *child);

// Lets signals end firstnan again. Pending ones are dropped, since they were meant for the command.
void child_release_signals(const Child *child);

// Ends firstnan by the signal that ended the command, without a core dump of its own.
_Noreturn void child_raise_same_signal(int signal_number);

#endif
