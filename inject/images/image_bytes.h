// Reads an image's bytes from memory or from a file. A read past their end fails, and never faults.
#ifndef FIRSTNAN_INJECT_IMAGES_IMAGE_BYTES_H
#define FIRSTNAN_INJECT_IMAGES_IMAGE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    BYTES_IN_BUFFER,  // `size` bytes at `address`
    BYTES_AT_POINTER, // whatever is mapped and readable from `address` on
    BYTES_IN_FILE     // `size` bytes of `descriptor`
} ImageBytesKind;

typedef struct {
    ImageBytesKind kind;
    uintptr_t address;
    uint64_t size;
    int descriptor;
} ImageBytes;

ImageBytes image_bytes_at_pointer(uintptr_t address);

// Returns false unless all `size` bytes were read.
bool image_bytes_read(const ImageBytes *raw, uint64_t offset, void *bytes, size_t size);

enum {
    IMAGE_PIECE_BYTES = 4096 // divides every page size
};

// Returns how many bytes from `offset` on are readable if the first of them is. That is at most
// IMAGE_PIECE_BYTES, and 0 at the end. It is for reading data that has no stated length.
size_t image_bytes_piece_size(const ImageBytes *raw, uint64_t offset);

#endif
