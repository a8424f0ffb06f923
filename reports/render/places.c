#include "reports/render/places.h"

#include <inttypes.h>

#include "reports/explain/phrases.h"
#include "reports/render/source_lines.h"

void phrase_frame(Text *text, const Outline *outline, const Frame *frame) {
    text_add(text, shorten(frame->function).text);
    if (frame->file && frame->line > 0) {
        text_printf(text, " (%s:%u)", outline_path(outline, frame->file), frame->line);
    } else {
        text_printf(text, " (%s+0x%" PRIx64 ")",
                    frame->module ? outline_path(outline, frame->module) : "?", frame->offset);
    }
}

// `role` is that of the marked line.
static void add_excerpt(Outline *outline, Role role, const SourceLines *excerpt) {
    for (unsigned i = 0; i < excerpt->count; i++) {
        unsigned number = excerpt->first_line + i;
        bool is_marked = number == excerpt->marked_line;
        Role shown = is_marked ? (Role){role.label, role.priority, STYLE_MARKED_CODE}
                               : (Role){role.label, PRIORITY_EXTRA, STYLE_CODE};
        outline_add(outline, shown, "%c %4u | %s", is_marked ? '>' : ' ', number,
                    excerpt->lines[i]);
    }
}

void outline_stack(Outline *outline, Role role, const Stack *stack) {
    Role aside = fact(role.label, role.priority > PRIORITY_LOW ? role.priority : PRIORITY_LOW);
    for (size_t i = 0; i < outline_shown(outline, stack->count); i++) {
        const Frame *frame = &stack->items[i];
        Text text = {0};
        phrase_frame(&text, outline, frame);
        outline_take(outline, i == 0 ? role : fact(role.label, PRIORITY_EXTRA), &text);
        if (i == 0) {
            SourceLines excerpt = source_lines_read(frame->file, frame->line, 0);
            add_excerpt(outline, aside, &excerpt);
        }
    }
    if (stack->count > 0 && stack->items[0].line == 0) {
        outline_add(outline, aside, "compile with -g to see files and lines");
    }
}

void outline_store(Outline *outline, const Finding *finding) {
    const SourceLine *source = &finding->source;
    if (!source->file) {
        return;
    }
    outline_add(outline, fact("stored at", PRIORITY_HIGH), "%s:%u",
                outline_path(outline, source->file), source->line);
    SourceLines excerpt =
        source_lines_read(source->file, source->line, outline->is_brief ? 1 : SOURCE_MAX_CONTEXT);
    add_excerpt(outline, fact("stored at", PRIORITY_MEDIUM), &excerpt);
    if (excerpt.count > 0 && finding->time > 0 && excerpt.modified > finding->time) {
        outline_add(outline, fact("stored at", PRIORITY_MEDIUM),
                    "that file is newer than the run, so its lines may have moved");
    }
}
