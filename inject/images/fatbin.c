// NVIDIA does not document this layout. It is what nvcc 12.4 and 13.0 write, and the tests hold it
// against the nvcc in use.
#include "inject/images/fatbin.h"

#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "inject/images/refusals.h"

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t body_size;
} FatbinHeader;

// Offsets count from the start of the entry.
typedef struct {
    uint32_t offset, size;
} Span;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size;
    uint32_t options_span_offset; // 0 when there is none
    uint16_t isa_minor, isa_major;
    uint32_t arch;
    Span file_name;
    uint64_t flags;
    uint64_t reserved;
    uint64_t decompressed_size;
} EntryHeader;

_Static_assert(sizeof(FatbinHeader) == 16 && sizeof(EntryHeader) == 64, "no padding");

enum {
    FATBIN_VERSION = 1,
    KIND_PTX = 1,
    KIND_CUBIN = 2,
    FLAG_LZ4 = 0x2000,
    FLAG_ZSTD = 0x8000,
    FLAG_ARCHITECTURE = 0x100000,
    FLAG_FAMILY = 0x200000,
    MAX_OPTIONS_BYTES = 4096
};

typedef struct {
    const ImageBytes *raw;
    uint64_t offset; // of the current entry
    EntryHeader header;
    size_t stored_bytes; // by all entries so far
} Reader;

static TargetVariant variant_of(uint64_t flags) {
    if (flags & FLAG_ARCHITECTURE) {
        return VARIANT_ARCHITECTURE;
    }
    return flags & FLAG_FAMILY ? VARIANT_FAMILY : VARIANT_PLAIN;
}

static Compression compression_of(uint64_t flags) {
    if (flags & FLAG_ZSTD) {
        return COMPRESSION_ZSTD;
    }
    return flags & FLAG_LZ4 ? COMPRESSION_LZ4 : COMPRESSION_NONE;
}

// The copy gets a NUL at its end.
static const char *copy_from_entry(const Reader *reader, uint32_t offset, size_t size,
                                   char **copy) {
    *copy = malloc(size + 1);
    if (!*copy) {
        return REFUSAL_NO_MEMORY;
    }
    (*copy)[size] = '\0';
    bool copied = image_bytes_read(reader->raw, reader->offset + offset, *copy, size);
    return copied ? NULL : REFUSAL_DAMAGED;
}

static bool lies_in_header(const Reader *reader, uint64_t offset, uint64_t size) {
    return offset >= sizeof(EntryHeader) && offset + size <= reader->header.header_size;
}

static const char *read_options(const Reader *reader, FatbinEntry *entry) {
    uint32_t span_offset = reader->header.options_span_offset;
    if (span_offset == 0) {
        return NULL;
    }
    Span span;
    if (!lies_in_header(reader, span_offset, sizeof span) ||
        !image_bytes_read(reader->raw, reader->offset + span_offset, &span, sizeof span)) {
        return REFUSAL_DAMAGED;
    }
    if (span.size == 0) {
        return NULL;
    }
    if (!lies_in_header(reader, span.offset, span.size) || span.size > MAX_OPTIONS_BYTES) {
        return REFUSAL_DAMAGED;
    }
    return copy_from_entry(reader, span.offset, span.size, &entry->options);
}

static const char *read_payload(Reader *reader, FatbinEntry *entry) {
    const EntryHeader *header = &reader->header;
    entry->compression = compression_of(header->flags);
    bool is_plain = entry->compression == COMPRESSION_NONE;
    entry->stored_size = is_plain ? header->padded_size : header->compressed_size;
    entry->text_size = is_plain ? header->padded_size : header->decompressed_size;
    if (entry->stored_size > header->padded_size) {
        return REFUSAL_DAMAGED;
    }
    if (entry->stored_size > IMAGE_MAX_PTX_BYTES - reader->stored_bytes) {
        return REFUSAL_TOO_LARGE;
    }
    reader->stored_bytes += entry->stored_size;
    return copy_from_entry(reader, header->header_size, entry->stored_size, &entry->stored);
}

static const char *read_entry(Reader *reader, Fatbin *fatbin) {
    const EntryHeader *header = &reader->header;
    if (header->kind != KIND_PTX && header->kind != KIND_CUBIN) {
        return NULL;
    }
    FatbinEntry *entry = LIST_APPEND(fatbin);
    if (!entry) {
        return REFUSAL_NO_MEMORY;
    }
    entry->is_ptx = header->kind == KIND_PTX;
    entry->arch = header->arch;
    entry->variant = variant_of(header->flags);
    if (!entry->is_ptx) {
        return NULL;
    }
    const char *refusal = read_options(reader, entry);
    return refusal ? refusal : read_payload(reader, entry);
}

// Returns false unless the whole entry lies before `end`.
static bool read_entry_header(Reader *reader, uint64_t end) {
    EntryHeader *header = &reader->header;
    uint64_t room = end - reader->offset;
    return image_bytes_read(reader->raw, reader->offset, header, sizeof *header) &&
           header->header_size >= sizeof *header && header->header_size <= room &&
           header->padded_size <= room - header->header_size;
}

const char *fatbin_read(const ImageBytes *raw, Fatbin *fatbin) {
    FatbinHeader header;
    uint64_t end = 0;
    if (!image_bytes_read(raw, 0, &header, sizeof header) || header.magic != FATBIN_MAGIC ||
        header.version != FATBIN_VERSION || header.header_size < sizeof header ||
        __builtin_add_overflow(header.header_size, header.body_size, &end) || end > raw->size) {
        return REFUSAL_DAMAGED;
    }
    Reader reader = {.raw = raw, .offset = header.header_size};
    for (size_t count = 0; reader.offset < end; count++) {
        if (count == IMAGE_MAX_ENTRIES) {
            return REFUSAL_TOO_LARGE;
        }
        const char *refusal =
            read_entry_header(&reader, end) ? read_entry(&reader, fatbin) : REFUSAL_DAMAGED;
        if (refusal) {
            return refusal;
        }
        reader.offset += reader.header.header_size + reader.header.padded_size;
    }
    return NULL;
}

void fatbin_free(Fatbin *fatbin) {
    for (size_t i = 0; i < fatbin->count; i++) {
        free(fatbin->items[i].stored);
        free(fatbin->items[i].options);
    }
    free(fatbin->items);
    *fatbin = (Fatbin){0};
}

static const char *decompress(const FatbinEntry *entry, char *text) {
    size_t size = entry->text_size;
    switch (entry->compression) {
    case COMPRESSION_NONE:
        memcpy(text, entry->stored, size);
        break;
    case COMPRESSION_LZ4:
        size = (size_t)LZ4_decompress_safe(entry->stored, text, (int)entry->stored_size, (int)size);
        break;
    case COMPRESSION_ZSTD:
        size = ZSTD_decompress(text, size, entry->stored, entry->stored_size);
        if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation) {
            return REFUSAL_NO_MEMORY;
        }
        break;
    }
    return size == entry->text_size ? NULL : REFUSAL_DAMAGED;
}

const char *fatbin_unpack(const FatbinEntry *entry, char **text) {
    if (entry->text_size > IMAGE_MAX_PTX_BYTES) {
        return REFUSAL_TOO_LARGE;
    }
    char *unpacked = malloc(entry->text_size + 1);
    if (!unpacked) {
        return REFUSAL_NO_MEMORY;
    }
    const char *refusal = decompress(entry, unpacked);
    if (refusal) {
        free(unpacked);
        return refusal;
    }
    unpacked[entry->text_size] = '\0';
    *text = unpacked;
    return NULL;
}
