// An outline is what there is to say about a report, before a rendering formats it: headings, each
// followed by its labelled facts. Text is escaped as it is added, so a rendering need only quote
// its own markup.
#ifndef FIRSTNAN_REPORTS_RENDER_OUTLINE_H
#define FIRSTNAN_REPORTS_RENDER_OUTLINE_H

#include "base/text.h"
#include "reports/model/identity.h"
#include "reports/render/render.h"

// The summary keeps the lines of highest priority when not all fit. A fact must not have a higher
// priority than its heading.
typedef enum {
    PRIORITY_ESSENTIAL,
    PRIORITY_HIGH,
    PRIORITY_MEDIUM,
    PRIORITY_LOW,
    PRIORITY_EXTRA,
    PRIORITY_COUNT
} Priority;

typedef enum {
    STYLE_PLAIN,
    STYLE_BAD,
    STYLE_WARNING,
    STYLE_GOOD,
    STYLE_ADVICE,
    STYLE_CODE,        // never wrapped
    STYLE_MARKED_CODE, // the line in question
    STYLE_COUNT
} Style;

typedef struct {
    const char *label; // NULL for a heading
    Priority priority;
    Style style;
} Role;

static inline Role heading(Priority priority, Style style) {
    return (Role){NULL, priority, style};
}

static inline Role fact(const char *label, Priority priority) {
    return (Role){label, priority, STYLE_PLAIN};
}

typedef struct {
    Role role;
    char *text; // valid UTF-8 with no control character
} Line;

typedef struct {
    const Report *report;
    const RenderOptions *options;
    bool is_brief; // lists are cut to a few items
    bool failed;   // memory ran out
    LIST(Line) lines;
    Identity *identities; // made when first needed
} Outline;

void outline_add(Outline *outline, Role role, const char *format, ...) PRINTF_LIKE(3, 4);

// Adds a line that was built in pieces, unless there are none, and empties `pieces`.
void outline_take(Outline *outline, Role role, Text *pieces);

// Removes the lines. The outline can then be used again.
void outline_clear(Outline *outline);
void outline_free(Outline *outline);

// The first returns how many items of a list this outline shows. The second adds a line that counts
// the others.
size_t outline_shown(const Outline *outline, size_t count);
void outline_add_rest(Outline *outline, Role role, size_t count);

// The first item of a list has the priority given, and the others the next lower one.
Priority item_priority(Priority first, size_t index);

const char *outline_path(const Outline *outline, const char *path);

// Quotes text for XML or HTML, as content or as an attribute in double quotes. `lines` must come
// from an outline, which admits no character that XML forbids.
void markup_add_text(Text *text, const char *lines);

#endif
