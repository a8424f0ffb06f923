// `firstnan run`: runs a command under the library, and reports on its whole process tree.
#ifndef FIRSTNAN_TOOL_RUN_RUN_H
#define FIRSTNAN_TOOL_RUN_RUN_H

// Gives the exit status, unless a signal ended the command: then that ends firstnan too.
int run_main(int argc, char **argv);

#endif
