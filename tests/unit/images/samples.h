// The images that nvcc made at build time, and what the reader says of them. Each test is a
// process of its own, so nothing here needs freeing.
#ifndef FIRSTNAN_TESTS_UNIT_IMAGES_SAMPLES_H
#define FIRSTNAN_TESTS_UNIT_IMAGES_SAMPLES_H

#include "inject/images/image.h"
#include "inject/images/refusals.h"
#include "tests/unit/support/scratch.h"

enum {
    SAMPLE_ARCH = 80
};

typedef struct {
    char *bytes; // followed by a NUL
    size_t size;
} Sample;

const char *sample_path(const char *name);
Sample sample_load(const char *name);

// Returns the refusal if there is one, and otherwise the text. It frees the image.
const char *answer_of(Image *image, int arch);

#endif
