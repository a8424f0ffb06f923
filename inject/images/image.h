// Finds the PTX in what a program hands to cuModuleLoadData or cuLibraryLoadData: a fatbin, bare
// or in nvcc's wrapper, PTX text, or a cubin. No image, however damaged, makes it fault.
#ifndef FIRSTNAN_INJECT_IMAGES_IMAGE_H
#define FIRSTNAN_INJECT_IMAGES_IMAGE_H

#include <stdint.h>

#include "inject/images/assembler_options.h"

#define IMAGE_SIZE_UNKNOWN SIZE_MAX

// It never changes once read, so threads may share it.
typedef struct Image Image;

typedef struct {
    char *text; // ends in a NUL; the caller frees it
    size_t size;
    AssemblerOptions options;
} ImagePtx;

// Copies the PTX, still compressed, and keeps no pointer into `data`. What cannot be read gives an
// Image that refuses. NULL when memory runs out, which the functions below accept.
Image *image_read(const void *data, size_t size);
Image *image_read_file(const char *path);
void image_free(Image *image);

// The PTX that was written for exactly `virtual_arch`, such as 90: CU_FUNC_ATTRIBUTE_PTX_VERSION
// of the kernel that would run. Bare PTX text is given whatever the number. When false,
// `*refusal` tells the user why, and lives as long as the process.
bool image_ptx(const Image *image, int virtual_arch, ImagePtx *ptx, const char **refusal);

// The newest virtual architecture of a fatbin's PTX that is not above a GPU's, or 0.
int image_newest_ptx(const Image *image, int architecture);

// What it holds, in words that live as long as the process.
const char *image_contents(const Image *image);

// Whether an address, of an image or of the code that loads one, lies in one of NVIDIA's shared
// libraries.
bool image_is_nvidias(const void *address);

#endif
