// A piece of a longer text.
#ifndef FIRSTNAN_INJECT_PTX_SLICE_H
#define FIRSTNAN_INJECT_PTX_SLICE_H

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Slice;

// These give the arguments for "%.*s". SLICE_BRIEF cuts the text to a length that suits a message.
#define SLICE(slice) (int)(slice).length, (slice).start
#define SLICE_BRIEF(slice) (int)((slice).length < 48 ? (slice).length : 48), (slice).start

static inline Slice slice_of(const char *string) {
    return (Slice){string, strlen(string)};
}

static inline Slice slice_between(const char *start, const char *end) {
    return (Slice){start, (size_t)(end - start)};
}

static inline const char *slice_end(Slice slice) {
    return slice.start + slice.length;
}

static inline bool slice_equals(Slice a, Slice b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool slice_is(Slice slice, const char *string) {
    return slice_equals(slice, slice_of(string));
}

static inline bool slice_starts_with(Slice slice, const char *prefix) {
    size_t length = strlen(prefix);
    return slice.length >= length && memcmp(slice.start, prefix, length) == 0;
}

// `words` is separated by single spaces.
static inline bool slice_among(Slice slice, const char *words) {
    while (*words) {
        size_t length = strcspn(words, " ");
        if (slice_equals(slice, (Slice){words, length})) {
            return true;
        }
        words += length + (words[length] == ' ');
    }
    return false;
}

#endif
