// A piece of the PTX source, without a terminator.
#ifndef FIRSTNAN_SIM_PTX_TEXT_H
#define FIRSTNAN_SIM_PTX_TEXT_H

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Text;

// The arguments for a "%.*s".
#define TEXT_ARGS(text) (int)(text).length, (text).start

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline bool text_is(Text text, const char *string) {
    return text.length > 0 && text.start[0] == string[0] &&
           strncmp(text.start, string, text.length) == 0 && string[text.length] == '\0';
}

// The position of `text` among space-separated `words`, or -1.
static inline int text_find(Text text, const char *words) {
    for (int position = 0; *words; position++) {
        size_t length = strcspn(words, " ");
        if (length == text.length && memcmp(words, text.start, length) == 0) {
            return position;
        }
        words += length + (words[length] == ' ');
    }
    return -1;
}

#endif
