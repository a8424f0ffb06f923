// Driver calls that have no hook, because they are newer than firstnan, and that may launch a
// kernel, copy data or edit a graph. The runtime looks up every function whether it needs it or
// not, so a look-up proves nothing. It gets a stub, and each call through that is an unchecked op.
#ifndef FIRSTNAN_INJECT_HOOKS_UNKNOWN_CALLS_H
#define FIRSTNAN_INJECT_HOOKS_UNKNOWN_CALLS_H

#include <stdbool.h>

// Whether a driver function of that name could hide a NaN.
bool unknown_call_is_risky(const char *name);

// A stub that counts each call and then jumps to `function`, whatever its signature.
void *unknown_call_wrap(const char *name, void *function);

// The same for a risky function of the driver. Any other is returned as it is.
void *unknown_call_wrap_if_risky(const char *name, void *function);

// Whether the name is risky and the function is the driver's.
bool unknown_call_needs_stub(const char *name, const void *function);

#endif
