// Checks each piece as it arrives, so that a checkpoint named by mistake is refused at once.
#include "base/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool read_error(ReadError *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool starts_with(const char *bytes, size_t length, const char *mark) {
    return length >= strlen(mark) && memcmp(bytes, mark, strlen(mark)) == 0;
}

static bool is_text(const char *piece, size_t length, size_t offset, ReadError *error) {
    if (offset == 0 &&
        (starts_with(piece, length, "\xff\xfe") || starts_with(piece, length, "\xfe\xff"))) {
        return read_error(error, "it is in UTF-16: save it as UTF-8");
    }
    if (offset == 0 && starts_with(piece, length, "\x1f\x8b")) {
        return read_error(error, "it is compressed: unpack it with gunzip");
    }
    const char *zero = memchr(piece, '\0', length);
    return !zero || read_error(error, "byte %zu is a zero byte, so it is not text",
                               offset + (size_t)(zero - piece) + 1);
}

static bool fits(size_t bytes, size_t max_mebibytes, ReadError *error) {
    return bytes <= max_mebibytes << 20 ||
           read_error(error, "it is larger than the limit of %zu MiB", max_mebibytes);
}

static bool read_all(FILE *file, size_t max_mebibytes, Text *text, ReadError *error) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    struct stat status;
    if (fstat(fileno(file), &status) == 0 && !fits((size_t)status.st_size, max_mebibytes, error)) {
        return false;
    }
    char piece[BUFSIZ];
    size_t length = 0;
    for (size_t offset = 0; (length = fread(piece, 1, sizeof piece, file)) > 0; offset += length) {
        if (!is_text(piece, length, offset, error) ||
            !fits(offset + length, max_mebibytes, error)) {
            return false;
        }
        bool is_marked = offset == 0 && starts_with(piece, length, byte_order_mark);
        size_t skipped = is_marked ? strlen(byte_order_mark) : 0;
        text_add_bytes(text, piece + skipped, length - skipped);
    }
    return !ferror(file) || read_error(error, "%s", strerror(errno));
}

char *text_file_read(const char *path, size_t max_mebibytes, ReadError *error) {
    FILE *file = path ? fopen(path, "re") : stdin;
    if (!file) {
        read_error(error, "%s", strerror(errno));
        return NULL;
    }
    Text text = {0};
    bool is_whole = read_all(file, max_mebibytes, &text, error);
    if (path) {
        fclose(file);
    }
    if (!is_whole) {
        free(text.bytes);
        return NULL;
    }
    char *contents = text_finish(&text);
    if (!contents) {
        read_error(error, "%s", strerror(ENOMEM));
    }
    return contents;
}
