// The names that a program gives to ranges and tensors. Many hold a counter, as "layer 3" does.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_NAMES_H
#define FIRSTNAN_INJECT_ANNOTATIONS_NAMES_H

#include <stdbool.h>
#include <wchar.h>

enum {
    NAME_BYTES = 112, // with the terminator; the rest of a longer name is cut off
    EXACT_NAMES = 4096
};

// NULL gives an empty name, and a wide one becomes UTF-8.
void name_copy(char copy[NAME_BYTES], const char *name);
void name_copy_wide(char copy[NAME_BYTES], const wchar_t *name);

// A copy that lives as long as the process, and is the same for equal names. Memory is bounded:
// after EXACT_NAMES of them a new name's numbers become '*', and in the end all of it does.
const char *name_keep(const char *name);

// If `other` differs from `name` in its numbers alone, those that differ become '*' in `name`.
void name_generalize(char *name, const char *other);

// Of ASCII, whatever the program's locale.
static inline bool name_is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Whether a range or mark of this name begins a training step.
bool name_is_step(const char *name);

#endif
