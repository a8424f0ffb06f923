// Entry points that ask a C function where to go, and then jump there with the caller's arguments
// and return address untouched. The hooks define the two functions that they ask.
#ifndef FIRSTNAN_ARCH_X86_64_TRAMPOLINES_H
#define FIRSTNAN_ARCH_X86_64_TRAMPOLINES_H

// The exported dlsym asks this which function is to do the look-up. glibc takes a look-up's scope
// from the return address, so a hook that called it would change what it finds.
typedef void *Dlsym(void *handle, const char *symbol);
Dlsym *firstnan_choose_dlsym(void *handle, const char *symbol, const void *return_address);

// Stubs for functions of any signature. Each asks firstnan_stub_target, with its own index.
#define STUB_COUNT 128
#define STUB_BYTES 16
extern char firstnan_stubs[STUB_COUNT][STUB_BYTES] __attribute__((visibility("hidden")));
void *firstnan_stub_target(unsigned long index);

#endif
