// Writes one of the original's instructions, with the changes that its twin needs.
#ifndef FIRSTNAN_INJECT_PTX_WRITE_REWRITE_H
#define FIRSTNAN_INJECT_PTX_WRITE_REWRITE_H

#include "inject/ptx/flow/analysis.h"
#include "inject/ptx/write/emitter.h"

typedef struct {
    Slice old; // a part of the statement's text; if it is empty, the new text is inserted there
    const char *text;
} TextEdit;

typedef struct {
    Emitter *emitter;
    const Statement *statement;
    LIST(TextEdit) edits;
} Rewrite;

// Starts with the edits that redirect the instruction to the original module's variables, and emits
// the code that they need.
Rewrite rewrite_start(Emitter *emitter, const Analysis *analysis, const Statement *statement);

// No two edits may overlap.
void rewrite_replace(Rewrite *rewrite, Slice old, const char *text);

// The text that will stand for `old`.
const char *rewrite_text(const Rewrite *rewrite, Slice old);
bool rewrite_has_replaced(const Rewrite *rewrite, Slice old);

void rewrite_finish(Rewrite *rewrite);

#endif
