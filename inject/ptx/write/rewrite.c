#include "inject/ptx/write/rewrite.h"

#include <inttypes.h>
#include <stdlib.h>

#include "kernels/probe.h"

static TextEdit *find_edit(const Rewrite *rewrite, Slice old) {
    for (size_t i = 0; i < rewrite->edits.count; i++) {
        TextEdit *edit = &rewrite->edits.items[i];
        if (edit->old.start == old.start && edit->old.length == old.length) {
            return edit;
        }
    }
    return NULL;
}

bool rewrite_has_replaced(const Rewrite *rewrite, Slice old) {
    return find_edit(rewrite, old) != NULL;
}

const char *rewrite_text(const Rewrite *rewrite, Slice old) {
    const TextEdit *edit = find_edit(rewrite, old);
    return edit ? edit->text : job_format(rewrite->emitter->job, "%.*s", SLICE(old));
}

void rewrite_replace(Rewrite *rewrite, Slice old, const char *text) {
    *JOB_APPEND(rewrite->emitter->job, &rewrite->edits) = (TextEdit){old, text};
}

static void redirect_variable(Rewrite *rewrite, const Term *term, const ModuleVariable *variable) {
    size_t offset = offsetof(ProbeArgument, variables) + variable->index * sizeof(uint64_t);
    const char *address = emit_argument(rewrite->emitter, offset);
    if (term->number) {
        emit(rewrite->emitter, "add.s64 %s, %s, %" PRId64, address, address, (int64_t)term->number);
    }
    rewrite_replace(rewrite, term->text, address);
}

static void redirect_constant_area(Rewrite *rewrite) {
    const Opcode *opcode = rewrite->statement->opcode;
    Slice rest = rewrite->statement->opcode_text;
    while (opcode->area == AREA_CONST && rest.length) {
        Slice word = opcode_next_word(&rest);
        if (slice_is(word, "const")) {
            rewrite_replace(rewrite, word, opcode->role == ROLE_LOAD ? "global.nc" : "global");
        }
    }
}

Rewrite rewrite_start(Emitter *emitter, const Analysis *analysis, const Statement *statement) {
    Rewrite rewrite = {.emitter = emitter, .statement = statement};
    redirect_constant_area(&rewrite);
    for (size_t i = 0; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; j < operand->terms.count; j++) {
            const ModuleVariable *variable = analysis_variable(analysis, &operand->terms.items[j]);
            if (variable && !variable->is_copied) {
                redirect_variable(&rewrite, &operand->terms.items[j], variable);
            }
        }
    }
    return rewrite;
}

static int compare_edits(const void *a, const void *b) {
    const TextEdit *left = a;
    const TextEdit *right = b;
    if (left->old.start != right->old.start) {
        return left->old.start < right->old.start ? -1 : 1;
    }
    return (left->old.length > right->old.length) - (left->old.length < right->old.length);
}

void rewrite_finish(Rewrite *rewrite) {
    if (rewrite->edits.count > 1) {
        qsort(rewrite->edits.items, rewrite->edits.count, sizeof(TextEdit), compare_edits);
    }
    Text *text = rewrite->emitter->text;
    const char *at = rewrite->statement->text.start;
    text_add(text, "\t");
    for (size_t i = 0; i < rewrite->edits.count; i++) {
        const TextEdit *edit = &rewrite->edits.items[i];
        if (edit->old.start < at) {
            job_refuse(rewrite->emitter->job, "its PTX is not understood at `%.*s`",
                       SLICE_BRIEF(rewrite->statement->opcode_text));
        }
        text_add_bytes(text, at, (size_t)(edit->old.start - at));
        text_add(text, edit->text);
        at = slice_end(edit->old);
    }
    text_add_bytes(text, at, (size_t)(slice_end(rewrite->statement->text) - at));
    text_add(text, "\n");
}
