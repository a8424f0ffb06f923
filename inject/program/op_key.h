// Training makes the same calls at every step. A key holds all that the description of a call
// depends on, short of the program's allocations, so that a repeat need not be described again.
#ifndef FIRSTNAN_INJECT_PROGRAM_OP_KEY_H
#define FIRSTNAN_INJECT_PROGRAM_OP_KEY_H

#include <stdint.h>
#include <string.h>

enum {
    OP_KEY_WORDS = 96
};

// Its first word must tell one kind of call from all others, as the address of its name does.
typedef struct {
    size_t count;      // beyond OP_KEY_WORDS, it identifies nothing
    uint64_t revision; // of the allocations, when it was looked up
    uint64_t words[OP_KEY_WORDS];
} OpKey;

static inline void op_key_init(OpKey *key, const void *kind) {
    key->count = 1;
    key->revision = 0;
    key->words[0] = (uintptr_t)kind;
}

// For a call that depends on more than a key can hold.
static inline void op_key_spoil(OpKey *key) {
    key->count = OP_KEY_WORDS + 1;
}

static inline void op_key_add_word(OpKey *key, uint64_t word) {
    if (key->count < OP_KEY_WORDS) {
        key->words[key->count] = word;
    }
    key->count++;
}

static inline void op_key_add_bytes(OpKey *key, const void *bytes, size_t size) {
    size_t end = key->count + (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    if (size > 0 && end <= OP_KEY_WORDS) {
        key->words[end - 1] = 0;
        memcpy(&key->words[key->count], bytes, size);
    }
    key->count = end;
}

#endif
