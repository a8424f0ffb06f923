// Runs the user's command as if firstnan were not between it and whoever started firstnan.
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

// Gives 0 once the command runs; else tells the user why not, and gives the exit status for that.
// From here on the relayed signals are held, so that they cannot end firstnan before its report.
int child_start(Child *child, char **command);

// Relays signals until the command ends, and gives its status as `waitpid` does.
int child_wait(Child *child);

// Lets signals end firstnan again. Those that came meanwhile were meant for the command.
void child_release_signals(const Child *child);

// Ends firstnan by the signal that ended the command, without a core dump of its own.
_Noreturn void child_die_alike(int signal_number);

#endif
