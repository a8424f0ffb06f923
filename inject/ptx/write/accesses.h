// Writes a load, a store or an atomic, with the part of its probe that must be next to it. A
// store's test comes later: see store_checks.h.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H
#define FIRSTNAN_INJECT_PTX_WRITE_ACCESSES_H

#include "inject/ptx/write/details.h"
#include "inject/ptx/write/rewrite.h"
#include "inject/ptx/write/store_checks.h"

// `taint` is NULL for integers. `gatherer` is NULL unless details are wanted.
void access_write_load(Rewrite *rewrite, const Probe *probe, Taint *taint,
                       const Gatherer *gatherer);

// The store's test will be written before the statement `until`.
StoreDone access_write_store(Rewrite *rewrite, const Probe *probe, const Statement *until,
                             const SentinelParts *parts, const Gatherer *gatherer);

#endif
