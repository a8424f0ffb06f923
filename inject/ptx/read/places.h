// Follows a function's `.loc` directives, to tell which line of the user's each instruction is for.
#ifndef FIRSTNAN_INJECT_PTX_READ_PLACES_H
#define FIRSTNAN_INJECT_PTX_READ_PLACES_H

#include "inject/ptx/read/outline.h"

typedef struct {
    const char *file; // NULL when unknown
    uint32_t line;
    bool is_users;
} Place;

typedef struct {
    Place current;
    Map inlined; // the latest Place of each position, which `inlined_at` refers to
} Places;

// Reads what follows `.loc`.
void places_read(Scanner *scanner, const Outline *outline, Places *places);

// `inner`, unless it is not the user's and the place that it was called from is known.
Place place_choose(Place inner, Place caller);

#endif
