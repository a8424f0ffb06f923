// The names that a program gives to ranges and tensors. Many hold a counter, as "layer 3" does.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_NAMES_H
#define FIRSTNAN_INJECT_ANNOTATIONS_NAMES_H

#include <stdbool.h>
#include <wchar.h>

enum {
    NAME_BYTES = 112, // with the terminator; the rest of a longer name is cut off
    EXACT_NAMES = 4096
};

// A NULL name is copied as an empty one, and a wide name is converted to UTF-8.
void name_copy(char copy[NAME_BYTES], const char *name);
void name_copy_wide(char copy[NAME_BYTES], const wchar_t *name);

// Returns a copy that lives as long as the process, and is the same for equal names. To bound
// memory, the numbers in a new name become '*' after EXACT_NAMES names, and after as many more the
// whole name does.
const char *name_keep(const char *name);

// If `other` differs from `name` in its numbers alone, those that differ become '*' in `name`.
void name_generalize(char *name, const char *other);

// Tests for an ASCII letter, whatever the program's locale.
static inline bool name_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Whether a range or mark of this name begins a training step.
bool name_is_step(const char *name);

#endif
