// Usage: TARGET COUNT SEED FILE...
// Runs a fuzz target on each file, then on COUNT seeded mutations of them. It stands in for
// libFuzzer, which gcc lacks. An input that crashes or hangs the target is left in TARGET.input.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "tests/fuzz/target.h"

enum {
    MAX_BYTES = 1 << 18,
    MAX_MUTATIONS = 3,
    HEADER_BYTES = 160
};

typedef struct {
    uint8_t bytes[MAX_BYTES];
    size_t size;
} Input;

typedef struct {
    size_t start, size;
} Range;

static unsigned seed;

static size_t below(size_t limit) {
    return limit ? (size_t)rand_r(&seed) % limit : 0;
}

// Headers are small and matter most, so the start of the input gets more than its share.
static Range some_bytes(const Input *input, size_t size) {
    bool in_header = input->size > HEADER_BYTES && below(4) == 0;
    size_t start = below(in_header ? HEADER_BYTES : input->size);
    return (Range){start, size < input->size - start ? size : input->size - start};
}

// Picks a random byte, and finds the text between the separators around it.
static Range some_run(const Input *input, const char *separators) {
    size_t start = below(input->size);
    size_t end = start;
    while (start > 0 && !strchr(separators, input->bytes[start - 1])) {
        start--;
    }
    while (end < input->size && !strchr(separators, input->bytes[end])) {
        end++;
    }
    return (Range){start, end - start};
}

static void replace(Input *input, Range old, const void *bytes, size_t size) {
    if (input->size - old.size + size <= MAX_BYTES) {
        uint8_t *at = input->bytes + old.start;
        memmove(at + size, at + old.size, input->size - old.start - old.size);
        memcpy(at, bytes, size);
        input->size = input->size - old.size + size;
    }
}

static void borrow_run(Input *input, const Input *donor, const char *separators) {
    Range borrowed = some_run(donor, separators);
    replace(input, some_run(input, separators), donor->bytes + borrowed.start, borrowed.size);
}

static void mutate(Input *input, const Input *donor) {
    static const char word_ends[] = " \t\n,;.[](){}<>+";
    uint64_t edge = 1ULL << below(64);
    edge = below(2) ? edge - below(2) : -edge;
    switch (below(8)) {
    case 0: {
        uint8_t byte = below(256);
        replace(input, some_bytes(input, 1), &byte, 1);
        break;
    }
    case 1: {
        Range field = some_bytes(input, below(2) ? sizeof(uint32_t) : sizeof(uint64_t));
        field.start -= field.start % sizeof(uint32_t);
        replace(input, field, &edge, field.size);
        break;
    }
    case 2: {
        char digits[24];
        int length = snprintf(digits, sizeof digits, "%lld", (long long)edge);
        replace(input, some_run(input, word_ends), digits, length);
        break;
    }
    case 3:
        replace(input, some_bytes(input, below(4) ? below(32) : MAX_BYTES), "", 0);
        break;
    case 4:
    case 5:
        borrow_run(input, donor, "\n");
        break;
    default:
        borrow_run(input, donor, word_ends);
    }
}

static void load(const char *path, Input *input) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    input->size = fread(input->bytes, 1, MAX_BYTES, file);
    fclose(file);
}

// The target gets an allocation of the exact size, so that ASan sees a read past its end.
static void run(const Input *input, int saved) {
    REQUIRE(pwrite(saved, input->bytes, input->size, 0) == (ssize_t)input->size);
    REQUIRE(ftruncate(saved, (off_t)input->size) == 0);
    uint8_t *copy = malloc(input->size + 1);
    REQUIRE(copy);
    LLVMFuzzerTestOneInput(memcpy(copy + 1, input->bytes, input->size), input->size);
    free(copy);
}

static void run_mutations(const Input *files, size_t file_count, size_t count, int saved) {
    static Input input;
    for (size_t i = 0; i < count; i++) {
        const Input *original = &files[below(file_count)];
        input.size = original->size;
        memcpy(input.bytes, original->bytes, input.size);
        for (size_t left = 1 + below(MAX_MUTATIONS); left > 0; left--) {
            mutate(&input, below(2) ? original : &files[below(file_count)]);
        }
        run(&input, saved);
    }
}

int main(int argc, char **argv) {
    if (argc < 4) {
        fprintf(stderr, "usage: %s COUNT SEED FILE...\n", argv[0]);
        return EXIT_FAILURE;
    }
    size_t count = strtoul(argv[1], NULL, 10);
    seed = strtoul(argv[2], NULL, 10);
    size_t file_count = argc - 3;
    Input *files = calloc(file_count, sizeof *files);
    char *saved_path = text_format("%s.input", argv[0]);
    REQUIRE(files && saved_path);
    for (size_t i = 0; i < file_count; i++) {
        load(argv[3 + i], &files[i]);
    }

    int saved = open(saved_path, O_WRONLY | O_CREAT, 0666);
    for (size_t i = 0; i < file_count; i++) {
        run(&files[i], saved);
    }
    fuzz_accepted = 0;
    run_mutations(files, file_count, count, saved);
    unlink(saved_path);
    free(saved_path);
    free(files);

    printf("%zu of %zu mutations were accepted\n", fuzz_accepted, count);
    return count == 0 || (fuzz_accepted > 0 && fuzz_accepted < count) ? EXIT_SUCCESS : EXIT_FAILURE;
}
