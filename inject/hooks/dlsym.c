// The second route to a hook: dlsym, by which the CUDA runtime and Python find everything.
#include <dlfcn.h>
#include <string.h>

#include "inject/hooks/hook.h"
#include "inject/system/loader.h"

#ifndef __x86_64__
#error "The dlsym hook needs a trampoline for this architecture."
#endif

// Sanitizers call dlsym before their strcmp works, so other names are turned away without it.
LOADER_UNSANITIZED static Hook *find_hook(const char *symbol) {
    if ((symbol[0] == 'c' && symbol[1] == 'u') || (symbol[0] == 'n' && symbol[1] == 'c')) {
        FOR_EACH_HOOK (hook) {
            if (strcmp((*hook)->symbol, symbol) == 0) {
                return *hook;
            }
        }
    }
    return NULL;
}

static void *hooked_dlsym(void *handle, const char *symbol) {
    Hook *hook = find_hook(symbol);
    void *found = loader_real_dlsym()(handle, symbol);
    if (found == hook->wrappers[HOOK_EXPORTED] && !hook_target(hook, HOOK_EXPORTED)) {
        loader_real_dlsym()(RTLD_NEXT, symbol); // fails, and leaves dlerror its message
        return NULL;
    }
    return found ? hook_wrap(hook, found) : NULL;
}

// RTLD_NEXT needs no help: it finds the exported hook, or comes from a library behind it.
LOADER_UNSANITIZED __attribute__((used)) Dlsym *firstnan_choose_dlsym(void *handle,
                                                                      const char *symbol) {
    return handle != RTLD_NEXT && find_hook(symbol) ? hooked_dlsym : loader_real_dlsym();
}

// glibc takes the scope of a look-up from the return address, so this jumps and does not call.
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    sub $24, %rsp\n"
        "    .cfi_adjust_cfa_offset 24\n"
        "    mov %rdi, (%rsp)\n"
        "    mov %rsi, 8(%rsp)\n"
        "    call firstnan_choose_dlsym\n"
        "    mov (%rsp), %rdi\n"
        "    mov 8(%rsp), %rsi\n"
        "    add $24, %rsp\n"
        "    .cfi_adjust_cfa_offset -24\n"
        "    jmp *%rax\n"
        "    .cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
