// A 64-bit digest (FNV-1a) of names and numbers, the same on every machine and in every version.
#ifndef FIRSTNAN_BASE_DIGEST_H
#define FIRSTNAN_BASE_DIGEST_H

#include <stdint.h>

#include "base/text.h"

#define DIGEST_START UINT64_C(0xcbf29ce484222325)

static inline uint64_t digest_byte(uint64_t digest, uint8_t byte) {
    return (digest ^ byte) * UINT64_C(0x100000001b3);
}

// NULL counts as "". A byte that is not UTF-8 counts as U+FFFD, which replaces it in the JSON, so a
// name has the same digest after it is read back.
static inline uint64_t digest_text(uint64_t digest, const char *text) {
    while (text && *text) {
        size_t length = (uint8_t)*text < 0x80 ? 1 : text_utf8_length(text);
        const char *bytes = length > 0 ? text : u8"\ufffd";
        for (size_t i = 0; i < (length > 0 ? length : 3); i++) {
            digest = digest_byte(digest, (uint8_t)bytes[i]);
        }
        text += length > 0 ? length : 1;
    }
    return digest_byte(digest, 0);
}

static inline uint64_t digest_number(uint64_t digest, uint64_t number) {
    for (unsigned shift = 0; shift < 64; shift += 8) {
        digest = digest_byte(digest, (uint8_t)(number >> shift));
    }
    return digest;
}

#endif
