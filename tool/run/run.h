// `firstnan run`: runs a command under the library, and reports on its whole process tree.
#ifndef FIRSTNAN_TOOL_RUN_RUN_H
#define FIRSTNAN_TOOL_RUN_RUN_H

// Returns the exit status. If a signal ended the command, the same signal ends firstnan instead.
int run_main(int argc, char **argv);

#endif
