// Where an image's bytes come from. A read beyond them fails; it never faults.
#ifndef FIRSTNAN_INJECT_IMAGES_SOURCE_H
#define FIRSTNAN_INJECT_IMAGES_SOURCE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    SOURCE_BUFFER,  // `size` bytes at `address`
    SOURCE_POINTER, // whatever is mapped and readable from `address` on
    SOURCE_FILE     // `size` bytes of `descriptor`
} SourceKind;

typedef struct {
    SourceKind kind;
    uintptr_t address;
    uint64_t size;
    int descriptor;
} Source;

Source source_at_pointer(uintptr_t address);

// All `size` bytes, or false.
bool source_read(const Source *source, uint64_t offset, void *bytes, size_t size);

enum {
    SOURCE_PIECE_BYTES = 4096 // divides every page size
};

// How many bytes from `offset` on are readable if the first of them is: at most
// SOURCE_PIECE_BYTES, and 0 at the end. For reading what has no stated length.
size_t source_piece_size(const Source *source, uint64_t offset);

#endif
