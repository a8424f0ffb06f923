// Writes a load, a store or an atomic together with the part of its probe that cannot wait.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H
#define FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H

#include "inject/ptx/write/details.h"
#include "inject/ptx/write/rewrite.h"
#include "inject/ptx/write/store_checks.h"

// `taint` is NULL for integers, and `gatherer` unless details are wanted.
void access_write_load(Rewrite *rewrite, const Probe *probe, Taint *taint,
                       const Gatherer *gatherer);

// Its test will be written before `until`.
StoreDone access_write_store(Rewrite *rewrite, const Probe *probe, const Statement *until,
                             const Shadows *shadows, const Gatherer *gatherer);

#endif
