// Before probes are trusted on a GPU and a driver, a test kernel's twin must find a planted Inf
// there.
#ifndef FIRSTNAN_INJECT_PROBE_SELF_TEST_H
#define FIRSTNAN_INJECT_PROBE_SELF_TEST_H

#include "inject/queue/contexts.h"

// The context must be current. The test uses firstnan's own stream and memory, and a pass is cached
// on disk. Returns NULL, or why it failed.
const char *self_test_run(const Context *context);

#endif
