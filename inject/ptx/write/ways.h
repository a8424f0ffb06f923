// The part of the cold path that says how a non-finite value came to be stored.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_WAYS_H
#define FIRSTNAN_INJECT_PTX_WRITE_WAYS_H

#include "inject/ptx/write/store_checks.h"

// A register with the ways of `scalar`, which starts `at` bytes into the store. They are not yet
// shifted by its kind.
const char *ways_find(Emitter *emitter, const Totals *totals, const StoreDone *store,
                      const char *scalar, const char *at);

#endif
