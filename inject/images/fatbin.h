// The fatbin container: a header, then cubins and PTX for several architectures, each behind a
// header of its own. Functions here return NULL, or one of refusals.h.
#ifndef FIRSTNAN_INJECT_IMAGES_FATBIN_H
#define FIRSTNAN_INJECT_IMAGES_FATBIN_H

#include "base/list.h"
#include "inject/images/image_bytes.h"

#define FATBIN_MAGIC 0xBA55ED50U

// A target's suffix, from the least specific to the most.
typedef enum {
    VARIANT_PLAIN,       // sm_100
    VARIANT_FAMILY,      // sm_100f
    VARIANT_ARCHITECTURE // sm_100a
} TargetVariant;

typedef enum {
    COMPRESSION_NONE,
    COMPRESSION_LZ4,
    COMPRESSION_ZSTD
} Compression;

// For a cubin, only the target is kept.
typedef struct {
    bool is_ptx;
    uint32_t arch;
    TargetVariant variant;
    Compression compression;
    char *stored;
    size_t stored_size, text_size;
    char *options; // ptxas's command line; NULL when none is recorded
} FatbinEntry;

typedef LIST(FatbinEntry) Fatbin;

// Call `fatbin_free` whatever the result.
const char *fatbin_read(const ImageBytes *raw, Fatbin *fatbin);
void fatbin_free(Fatbin *fatbin);

// Puts a PTX entry's text in a new string.
const char *fatbin_unpack(const FatbinEntry *entry, char **text);

#endif
