#include "inject/annotations/names.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "inject/system/hash_table.h"

enum {
    KEPT_NAMES = 2 * EXACT_NAMES,
    SLOTS = 2 * KEPT_NAMES
};

static const char DIGITS[] = "0123456789";

// This table has no lock, since a forked child goes on using it.
static _Atomic(char *) slots[SLOTS];
static atomic_size_t kept_count;

void name_copy(char copy[NAME_BYTES], const char *name) {
    size_t length = name ? strnlen(name, NAME_BYTES - 1) : 0;
    while (length > 0 && (name[length] & 0xc0) == 0x80) { // inside a character
        length--;
    }
    memcpy(copy, name ? name : "", length);
    copy[length] = '\0';
}

// wcstombs would depend on the program's locale.
void name_copy_wide(char copy[NAME_BYTES], const wchar_t *name) {
    static const unsigned char LEADS[] = {0, 0xc0, 0xe0, 0xf0};
    size_t length = 0;
    for (; name && *name; name++) {
        uint32_t code = (uint32_t)*name <= 0x10ffff ? (uint32_t)*name : '?';
        unsigned tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        if (length + tail + 1 >= NAME_BYTES) {
            break;
        }
        copy[length++] = (char)(LEADS[tail] | code >> 6 * tail);
        while (tail-- > 0) {
            copy[length++] = (char)(0x80 | (code >> 6 * tail & 0x3f));
        }
    }
    copy[length] = '\0';
}

// Returns NULL if the name is new and `limit` names are kept already.
static const char *find_or_add(const char *name, size_t limit) {
    for (size_t i = hash_bytes(name, strlen(name));; i++) {
        char *held = slots[i % SLOTS];
        if (!held) {
            char *copy = kept_count < limit ? strdup(name) : NULL;
            if (!copy || atomic_compare_exchange_strong(&slots[i % SLOTS], &held, copy)) {
                kept_count += copy != NULL;
                return copy;
            }
            free(copy);
        }
        if (strcmp(held, name) == 0) {
            return held;
        }
    }
}

static void blank_numbers(char *name) {
    char *out = name;
    while (*name) {
        size_t digits = strspn(name, DIGITS);
        *out++ = (char)(digits ? '*' : *name);
        name += digits ? digits : 1;
    }
    *out = '\0';
}

const char *name_keep(const char *name) {
    char copy[NAME_BYTES];
    name_copy(copy, name);
    const char *kept = find_or_add(copy, EXACT_NAMES);
    if (!kept) {
        blank_numbers(copy);
        kept = find_or_add(copy, KEPT_NAMES);
    }
    return kept ? kept : "*";
}

static size_t number_length(const char *text) {
    return *text == '*' ? 1 : strspn(text, DIGITS);
}

static bool differ_only_in_numbers(const char *a, const char *b) {
    while (*a && *b) {
        size_t in_a = number_length(a);
        size_t in_b = number_length(b);
        if ((!in_a || !in_b) && *a != *b) {
            return false;
        }
        a += in_a ? in_a : 1;
        b += in_b ? in_b : 1;
    }
    return *a == *b;
}

void name_generalize(char *name, const char *other) {
    if (!differ_only_in_numbers(name, other)) {
        return;
    }
    char *out = name;
    while (*name) {
        size_t length = number_length(name) ? number_length(name) : 1;
        size_t other_length = number_length(other) ? number_length(other) : 1;
        if (length == other_length && memcmp(name, other, length) == 0) {
            memmove(out, name, length);
            out += length;
        } else {
            *out++ = '*';
        }
        name += length;
        other += other_length;
    }
    *out = '\0';
}

static const char *next_letter(const char *name) {
    while (*name && !name_is_letter(*name)) {
        name++;
    }
    return name;
}

// `name` points to a letter or to its end. If the word comes next, this returns the next such
// position after it, and otherwise NULL.
static inline const char *skip_word(const char *name, const char *word) {
    for (; *word; word++) {
        if ((*name | ('a' - 'A')) != *word) {
            return NULL;
        }
        name = next_letter(name + 1);
    }
    return name;
}

static bool is_word(const char *name, const char *word) {
    const char *rest = skip_word(name, word);
    return rest && !*rest;
}

// Only the letters count. A name with any other word in it means a part of a step, as in "optimizer
// step", or a step of something else, as in "Generation step 3".
bool name_is_step(const char *name) {
    static const char *const PREFIXES[] = {"", "train", "training", "global", "epoch", "profiler"};
    name = next_letter(name);
    for (size_t i = 0; i < sizeof PREFIXES / sizeof *PREFIXES; i++) {
        const char *rest = skip_word(name, PREFIXES[i]);
        if (rest &&
            (is_word(rest, "step") || is_word(rest, "iter") || is_word(rest, "iteration"))) {
            return true;
        }
    }
    return false;
}
