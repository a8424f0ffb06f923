// Reads any bytes as an image, with their size and without it.
#include <string.h>
#include <sys/mman.h>

#include "inject/images/image.h"
#include "tests/fuzz/target.h"

enum {
    ROOM = 1 << 20
};

size_t fuzz_accepted;

// A copy with one NUL, after which a forbidden page begins.
static const void *before_guard(const uint8_t *data, size_t size) {
    static char *guard;
    if (!guard) {
        char *start = mmap(NULL, 2UL * ROOM, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        REQUIRE(start != MAP_FAILED && mprotect(start, ROOM, PROT_READ | PROT_WRITE) == 0);
        guard = start + ROOM;
    }
    return memcpy(guard - 1 - size, data, size);
}

static char *text_of(const Image *image, int arch) {
    ImagePtx ptx;
    const char *refusal;
    if (image_ptx(image, arch, &ptx, &refusal)) {
        REQUIRE(!refusal && strlen(ptx.text) == ptx.size);
    } else {
        REQUIRE(refusal && refusal[0] && !ptx.text);
    }
    return ptx.text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int archs[] = {80, 90, 100}; // those of the seeds
    if (size >= ROOM) {
        return 0;
    }
    Image *sized = image_read(data, size);
    Image *unsized = image_read(before_guard(data, size), IMAGE_SIZE_UNKNOWN);
    bool accepted = false;
    for (size_t i = 0; i < sizeof archs / sizeof *archs; i++) {
        char *expected = text_of(sized, archs[i]);
        char *actual = text_of(unsized, archs[i]);
        REQUIRE(!expected || (actual && strcmp(actual, expected) == 0));
        accepted |= expected != NULL;
        free(expected);
        free(actual);
    }
    image_free(sized);
    image_free(unsized);
    fuzz_accepted += accepted;
    return 0;
}
