// Writes a probed load, store or atomic, and what must come straight before and after it.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H
#define FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H

#include "inject/ptx/write/rewrite.h"
#include "inject/ptx/write/store_checks.h"

void access_write_load(Rewrite *rewrite, const Probe *probe, const char *taint, bool is_mixed);

// `until` is the statement that the store's test goes before.
StoreDone access_write_store(Rewrite *rewrite, const Probe *probe, const Statement *until);

#endif
