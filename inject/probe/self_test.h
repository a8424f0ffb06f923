// Before probes are trusted on a GPU and a driver, one must find a planted Inf there.
#ifndef FIRSTNAN_INJECT_PROBE_SELF_TEST_H
#define FIRSTNAN_INJECT_PROBE_SELF_TEST_H

#include "inject/queue/contexts.h"

// The context is current. It uses firstnan's own stream and memory, and a pass is cached on disk.
// Gives NULL, or why it failed.
const char *self_test_run(const Context *context);

#endif
