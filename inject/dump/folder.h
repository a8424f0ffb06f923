// The folder of one dumped call, and the names of its files.
#ifndef FIRSTNAN_INJECT_DUMP_FOLDER_H
#define FIRSTNAN_INJECT_DUMP_FOLDER_H

#include <stdint.h>

// These return a path that the caller frees, or NULL with errno set. They never return a path that
// was in use: the second with the same name gets "-2", and so on.

// Makes PARENT/OP.CALL, and the parent if need be.
char *dump_folder_make(const char *parent, const char *op, uint64_t call);

// Makes an empty FOLDER/SIDE.OPERAND.npy.
char *dump_folder_add(const char *folder, const char *side, const char *operand);

#endif
