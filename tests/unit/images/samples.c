#include "tests/unit/images/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *sample_path(const char *name) {
    return text_format("%s/%s", SAMPLES_FOLDER, name);
}

Sample sample_load(const char *name) {
    FILE *file = fopen(sample_path(name), "rb");
    struct stat status = {0};
    cr_assert(file && fstat(fileno(file), &status) == 0, "no sample %s", name);
    Sample sample = {calloc(status.st_size + 1, 1), status.st_size};
    cr_assert_eq(fread(sample.bytes, 1, sample.size, file), sample.size);
    fclose(file);
    return sample;
}

const char *answer_of(Image *image, int arch) {
    ImagePtx ptx;
    const char *refusal;
    bool found = image_ptx(image, arch, &ptx, &refusal);
    image_free(image);
    if (found ? refusal || ptx.size != strlen(ptx.text) : !refusal || ptx.text) {
        cr_assert_fail("image_ptx contradicts itself");
    }
    return found ? ptx.text : refusal;
}
