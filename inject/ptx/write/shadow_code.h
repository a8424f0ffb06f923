// Writes the instructions that keep shadows up to date: see explain/shadows.h.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_SHADOW_CODE_H
#define FIRSTNAN_INJECT_PTX_WRITE_SHADOW_CODE_H

#include "inject/ptx/explain/shadows.h"
#include "inject/ptx/write/words.h"

// Holds the local address of the shadows of private memory, if there are any.
#define SHADOW_MEMORY "%" ADDED "shadows"

void shadow_code_start(Emitter *emitter, const Shadows *shadows, const Instance *instance);

// What goes before and after the statement at this position of the tree.
void shadow_code_before(Emitter *emitter, const Shadows *shadows, size_t position);
void shadow_code_after(Emitter *emitter, const Shadows *shadows, size_t position);

Register shadow_code_register(Emitter *emitter, const Symbol *symbol);

#endif
