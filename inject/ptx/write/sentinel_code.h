// Writes the instructions that keep sentinel parts up to date. See explain/sentinel_parts.h.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_SENTINEL_CODE_H
#define FIRSTNAN_INJECT_PTX_WRITE_SENTINEL_CODE_H

#include "inject/ptx/explain/sentinel_parts.h"
#include "inject/ptx/write/words.h"

// This register holds the local address of the sentinel parts of private memory, if there are any.
#define SENTINEL_PART_MEMORY "%" ADDED "sentinel_parts"

void sentinel_code_start(Emitter *emitter, const SentinelParts *parts, const Instance *instance);

// These write the code that goes before and after the statement at this position of the tree.
void sentinel_code_before(Emitter *emitter, const SentinelParts *parts, size_t position);
void sentinel_code_after(Emitter *emitter, const SentinelParts *parts, size_t position);

Register sentinel_code_register(Emitter *emitter, const Symbol *symbol);

#endif
