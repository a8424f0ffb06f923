// Tells from a program's file whether the loader will preload the library into it. These functions
// allocate nothing and take no lock, so they are safe in a signal handler and after a vfork.
#ifndef FIRSTNAN_BASE_PROGRAM_FILE_H
#define FIRSTNAN_BASE_PROGRAM_FILE_H

#include <limits.h>
#include <stdbool.h>

// The limits that Linux puts on scripts.
enum {
    MAX_INTERPRETERS = 4,
    FIRST_LINE_BYTES = 256
};

typedef enum {
    ELF_NO_OBSTACLE,
    ELF_FOR_OTHER_MACHINE,
    ELF_STATIC,
    ELF_FOR_MUSL
} ElfObstacle;

// Finds the file that execvp would run for `name`.
bool program_file_find(const char *name, char path[PATH_MAX]);

// Returns why the program will not load the library, as in "is statically linked". Returns NULL if
// no reason is found, or if it cannot be run at all. A script is judged by its interpreter.
const char *program_file_obstacle(const char *path);

// Tells whether the build of an open ELF file keeps the library out.
ElfObstacle program_file_elf_obstacle(int file);

#endif
