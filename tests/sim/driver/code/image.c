// Unwraps fatbins and chooses among their entries.
#include "tests/sim/driver/code/image.h"

#include "tests/sim/common/support.h"
#include "tests/sim/driver/core/gate.h"
#include "tests/sim/driver/core/hardware.h"

#include <elf.h>
#include <limits.h>
#include <lz4.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

typedef struct {
    FatbinEntry entry;
    const char *payload; // NULL until one is chosen
} Choice;

// Stops at the first difference, so short text is never read past its end.
static bool starts_with(const void *data, uint32_t magic) {
    return strncmp(data, (const char *)&magic, sizeof magic) == 0;
}

static CUresult unpack(const Choice *choice, Blob *blob) {
    const FatbinEntry *entry = &choice->entry;
    if (!(entry->flags & (FATBIN_LZ4 | FATBIN_ZSTD))) {
        *blob = blob_new(entry->payload_size);
        memcpy(blob->bytes, choice->payload, blob->size);
        return CUDA_SUCCESS;
    }
    if (entry->compressed_size > entry->payload_size || entry->decompressed_size > INT_MAX) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    *blob = blob_new(entry->decompressed_size);
    size_t size =
        entry->flags & FATBIN_ZSTD
            ? ZSTD_decompress(blob->bytes, blob->size, choice->payload, entry->compressed_size)
            : (size_t)LZ4_decompress_safe(choice->payload, blob->bytes, (int)entry->compressed_size,
                                          (int)blob->size);
    return size <= blob->size ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

static CUresult choose(const char *fatbin, Choice *ptx, Choice *cubin) {
    FatbinHeader header;
    memcpy(&header, fatbin, sizeof header);
    const char *at = fatbin + header.header_size;
    for (uint64_t left = header.body_size; left >= sizeof(FatbinEntry);) {
        FatbinEntry entry;
        memcpy(&entry, at, sizeof entry);
        if (entry.header_size < sizeof entry || entry.header_size > left ||
            entry.payload_size > left - entry.header_size) {
            return CUDA_ERROR_INVALID_IMAGE;
        }
        if (entry.kind == FATBIN_CUBIN && entry.architecture == ARCHITECTURE) {
            *cubin = (Choice){entry, at + entry.header_size};
        } else if (entry.kind == FATBIN_PTX && entry.architecture <= ARCHITECTURE &&
                   entry.architecture >= ptx->entry.architecture) {
            *ptx = (Choice){entry, at + entry.header_size};
        }
        at += entry.header_size + entry.payload_size;
        left -= entry.header_size + entry.payload_size;
    }
    return CUDA_SUCCESS;
}

static CUresult refuse_machine_code(void) {
    sim_complain("%s: the image has no PTX for sm_%d or earlier, and machine code is not simulated",
                 gate_call.name, ARCHITECTURE);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

// Since CUDA 13, cubins for this architecture have a new ELF ABI.
static bool is_too_new(const Blob *cubin) {
    enum {
        ABI_OF_CUDA_13 = 8
    };
    return settings_driver_version() < 13000 && cubin->size > EI_ABIVERSION &&
           memcmp(cubin->bytes, ELFMAG, SELFMAG) == 0 &&
           cubin->bytes[EI_ABIVERSION] >= ABI_OF_CUDA_13;
}

static CUresult read_fatbin(const void *fatbin, Image *image) {
    Choice ptx = {0};
    Choice cubin = {0};
    TRY(choose(fatbin, &ptx, &cubin));
    if (cubin.payload) {
        TRY(unpack(&cubin, &image->cubin));
    }
    if (is_too_new(&image->cubin)) {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    if (ptx.payload) {
        return unpack(&ptx, &image->ptx);
    }
    if (cubin.payload && image->cubin.size == sizeof image->native) {
        memcpy(&image->native, image->cubin.bytes, sizeof image->native);
    }
    if (image->native.magic == NATIVE_MAGIC) {
        return CUDA_SUCCESS;
    }
    const char *source = getenv("FIRSTNAN_SIM_SOURCE");
    image->ptx = source && cubin.payload ? blob_read(source) : (Blob){0};
    return image->ptx.bytes ? CUDA_SUCCESS : refuse_machine_code();
}

CUresult image_read(const void *data, const JitOptions *options, Image *image) {
    *image = (Image){0};
    if (!data) {
        return CUDA_ERROR_INVALID_VALUE;
    }
    if (starts_with(data, FATBIN_WRAPPER_MAGIC)) {
        data = ((const FatbinWrapper *)data)->fatbin;
    }
    if (starts_with(data, FATBIN_MAGIC)) {
        TRY(read_fatbin(data, image));
    } else if (strncmp(data, ELFMAG, SELFMAG) == 0) {
        return refuse_machine_code();
    } else if (strstr(data, ".version")) {
        image->ptx = (Blob){sim_format("%s", (const char *)data), strlen(data)};
    } else {
        return CUDA_ERROR_INVALID_IMAGE;
    }
    return image->cubin.bytes ? CUDA_SUCCESS
                              : assembler_run(image->ptx.bytes, options, &image->cubin);
}

void image_free(Image *image) {
    free(image->ptx.bytes);
    free(image->cubin.bytes);
    *image = (Image){0};
}
