#include "reports/render/source_lines.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_FILE_BYTES = 16 << 20,
    TAB_COLUMNS = 4
};

static bool is_source_name(const char *path) {
    static const char *const endings[] = {".cu",  ".cuh", ".c",   ".h",   ".cc", ".cpp",
                                          ".cxx", ".hh",  ".hpp", ".hxx", ".inl"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof endings / sizeof *endings; i++) {
        if (strcmp(ending, endings[i]) == 0) {
            return true;
        }
    }
    return false;
}

// Links are followed first, so that a link with a source file's name cannot expose another file.
static FILE *open_source(const char *path, struct stat *status) {
    char *target = realpath(path, NULL);
    bool is_fit = target && is_source_name(target) && stat(target, status) == 0 &&
                  S_ISREG(status->st_mode) && status->st_size <= MAX_FILE_BYTES;
    FILE *file = is_fit ? fopen(target, "re") : NULL;
    free(target);
    return file;
}

static void copy_line(char *to, const char *from) {
    size_t length = 0;
    for (; *from && *from != '\n' && length + TAB_COLUMNS < SOURCE_LINE_BYTES; from++) {
        if (*from == '\t') {
            do {
                to[length++] = ' ';
            } while (length % TAB_COLUMNS != 0);
        } else {
            to[length++] = *from;
        }
    }
    while (length > 0 && (to[length - 1] == ' ' || to[length - 1] == '\r')) {
        length--;
    }
    to[length] = '\0';
}

static void remove_indentation(SourceLines *lines) {
    size_t common = SOURCE_LINE_BYTES;
    for (unsigned i = 0; i < lines->count; i++) {
        size_t own = strspn(lines->lines[i], " ");
        common = lines->lines[i][0] && own < common ? own : common;
    }
    for (unsigned i = 0; i < lines->count; i++) {
        char *line = lines->lines[i];
        if (line[0]) {
            memmove(line, line + common, strlen(line + common) + 1);
        }
    }
}

SourceLines source_lines_read(const char *path, unsigned line, unsigned context) {
    SourceLines lines = {.first_line = line > context ? line - context : 1, .marked_line = line};
    struct stat status;
    FILE *file = path && line > 0 ? open_source(path, &status) : NULL;
    if (!file) {
        return lines;
    }
    char *text = NULL;
    size_t capacity = 0;
    size_t number = 0;
    while (number < (size_t)line + context && getline(&text, &capacity, file) >= 0) {
        if (++number >= lines.first_line) {
            copy_line(lines.lines[lines.count++], text);
        }
    }
    free(text);
    fclose(file);
    lines.count = number >= line ? lines.count : 0;
    lines.modified = (double)status.st_mtime;
    remove_indentation(&lines);
    return lines;
}
