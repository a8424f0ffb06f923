// What firstnan knows of the processor and of its ABI. A port to another processor starts with a
// folder like this one.
#ifndef FIRSTNAN_ARCH_X86_64_ABI_H
#define FIRSTNAN_ARCH_X86_64_ABI_H

#include <elf.h>

#ifndef __x86_64__
#error "firstnan runs on x86-64 only."
#endif

#define ARCH_NAME "x86-64"
#define ARCH_DESCRIPTION "64-bit x86"
#define ARCH_OLDEST_GLIBC "GLIBC_2.2.5" // the symbol version that every glibc has

enum {
    ARCH_ELF_MACHINE = EM_X86_64,

    // The relocations by which an object gets a function's address: for its calls, for taking the
    // address in code, and in its data.
    ARCH_RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    ARCH_RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    ARCH_RELOCATION_WORD = R_X86_64_64,

    ARCH_FRAME_POINTER_REGISTER = 6 // DWARF's number for rbp
};

// Where the running function's return address lies on the stack.
#define RETURN_SLOT ((void *const *)__builtin_frame_address(0) + 1)

// Where a function with a frame pointer saves its caller's, which is also where its own points.
static inline void *const *arch_frame_of(void *const *return_slot) {
    return return_slot - 1;
}

#endif
