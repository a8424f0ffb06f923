#include "inject/ptx/read/places.h"

Place place_choose(Place inner, Place caller) {
    return inner.is_users || !caller.file ? inner : caller;
}

static Place read_position(Scanner *scanner, const Outline *outline, uint64_t *key) {
    uint64_t file = scanner_number(scanner);
    uint64_t line = scanner_number(scanner);
    *key = file << 48 ^ line << 16 ^ scanner_number(scanner);
    const SourceFile *source = (uint32_t)line ? map_find(&outline->files, NO_NAME, file) : NULL;
    return source ? (Place){source->path, (uint32_t)line, source->is_users} : (Place){0};
}

void places_read(Scanner *scanner, const Outline *outline, Places *places) {
    uint64_t key;
    Place place = read_position(scanner, outline, &key);
    while (scanner_accept(scanner, ",")) {
        if (scanner_accept(scanner, "inlined_at")) {
            uint64_t caller_key;
            Place caller = read_position(scanner, outline, &caller_key);
            const Place *followed = map_find(&places->inlined, NO_NAME, caller_key);
            place = place_choose(place, followed ? *followed : caller);
        } else {
            scanner_expect(scanner, "function_name");
            scanner_take(scanner);
            if (scanner_accept(scanner, "+")) {
                scanner_number(scanner);
            }
        }
    }
    void **slot = map_slot(scanner->job, &places->inlined, NO_NAME, key);
    if (!*slot) {
        *slot = JOB_NEW(scanner->job, Place, 1);
    }
    *(Place *)*slot = place;
    if (place.file) { // line 0 marks code that the compiler merged; the line before is the nearest
        places->current = place;
    }
}
