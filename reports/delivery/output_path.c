// Each step of the expansion adds to the path, and returns NULL or a phrase that says what is
// wrong.
#include "reports/delivery/output_path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "reports/delivery/launcher.h"

static const char out_of_memory[] = "out of memory";

static const char *add_host_name(Text *path) {
    struct utsname system;
    if (uname(&system) != 0) {
        return "the host name is unknown";
    }
    text_add(path, system.nodename);
    return NULL;
}

// `*cursor` is at the opening brace of {VAR}, and moves past the closing one.
static const char *add_variable(Text *path, const char **cursor) {
    const char *close = strchr(*cursor, '}');
    if (**cursor != '{' || !close || close == *cursor + 1) {
        return "%q needs a variable's name in braces, as in %q{RANK}";
    }
    char *name = strndup(*cursor + 1, (size_t)(close - *cursor) - 1);
    if (!name) {
        return out_of_memory;
    }
    const char *value = getenv(name);
    free(name);
    if (!value) {
        return "a variable that %q names is not set";
    }
    text_add(path, value);
    *cursor = close + 1;
    return NULL;
}

// `*cursor` is just after a percent sign, and moves past the escape.
static const char *add_escape(Text *path, const char **cursor) {
    switch (*(*cursor)++) {
    case '%':
        text_add(path, "%");
        return NULL;
    case 'p':
        text_printf(path, "%d", getpid());
        return NULL;
    case 'h':
        return add_host_name(path);
    case 'q':
        return add_variable(path, cursor);
    default:
        return "the only escapes are %p, %h, %q{VAR} and %%";
    }
}

static const char *add_pattern(Text *path, const char *cursor) {
    const char *error = NULL;
    while (!error && *cursor) {
        if (*cursor == '%') {
            cursor++;
            error = add_escape(path, &cursor);
        } else {
            text_add_bytes(path, cursor++, 1);
        }
    }
    return error;
}

static const char *add_absolute(Text *path, const char *name) {
    if (name[0] == '\0') {
        return "the path is empty";
    }
    if (name[0] != '/') {
        char *folder = getcwd(NULL, 0);
        if (!folder) {
            return "the current directory cannot be found";
        }
        text_printf(path, "%s/", strcmp(folder, "/") == 0 ? "" : folder);
        free(folder);
    }
    text_add(path, name);
    return NULL;
}

// Returns the finished text, or NULL if there has been an error.
static char *finish(Text *text, const char **error) {
    char *string = text_finish(text);
    if (*error) {
        free(string);
        return NULL;
    }
    *error = string ? NULL : out_of_memory;
    return string;
}

char *output_path_expand(const char *pattern, const char **error) {
    Text path = {0};
    *error = add_pattern(&path, pattern);
    char *expanded = finish(&path, error);
    if (!expanded) {
        return NULL;
    }
    *error = add_absolute(&path, expanded);
    free(expanded);
    return finish(&path, error);
}

static size_t length_without_extension(const char *path) {
    const char *name = basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? (size_t)(dot - path) : strlen(path);
}

char *output_path_with_number(const char *path, char separator, unsigned number) {
    size_t stem = length_without_extension(path);
    return text_format("%.*s%c%u%s", (int)stem, path, separator, number, path + stem);
}

static bool pattern_tells_apart(const char *pattern, const char *rank_variable) {
    char escape[64];
    int length = snprintf(escape, sizeof escape, "%%q{%s}", rank_variable);
    for (const char *at = strchr(pattern, '%'); at; at = strchr(at + 2, '%')) {
        if (at[1] == 'p' || strncmp(at, escape, (size_t)length) == 0) {
            return true;
        }
    }
    return false;
}

// A wrapper script may name the file after its rank, as in out.2.json or rank2.json. Returns where
// that part starts, or NULL. In gpt2.json the 2 is not a rank.
static const char *find_rank(const char *path, unsigned rank) {
    static const char *const leads[] = {"/", ".", "rank", "rank-", "rank_"};
    size_t stem = length_without_extension(path);
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++) {
        char ending[32];
        size_t length = (size_t)snprintf(ending, sizeof ending, "%s%u", leads[i], rank);
        if (stem >= length && strncmp(path + stem - length, ending, length) == 0) {
            return path + stem - length + (leads[i][1] == '\0');
        }
    }
    return NULL;
}

Rank output_path_rank(const char *path) {
    size_t start = length_without_extension(path);
    while (start > 0 && strchr("0123456789", path[start - 1])) {
        start--;
    }
    unsigned number = (unsigned)strtoul(path + start, NULL, 10);
    return (Rank){find_rank(path, number) != NULL, number};
}

char *output_path_beside(const char *path, unsigned number) {
    const char *rank = find_rank(path, output_path_rank(path).number);
    if (!rank) {
        return output_path_with_number(path, '-', number);
    }
    int lead = (int)(rank - path);
    return lead > 0 && strchr(".-_", rank[-1])
               ? text_format("%.*s-%u%s", lead - 1, path, number, rank - 1)
               : text_format("%.*s%u-%s", lead, path, number, rank);
}

char *output_path_of_process(const char *pattern, const char **error) {
    char *path = output_path_expand(pattern, error);
    Placement placement = launcher_placement();
    if (!path || !placement_has_peers(placement) || file_is_stream(path) ||
        pattern_tells_apart(pattern, placement.variable) ||
        find_rank(path, placement.rank.number)) {
        return path;
    }
    char *ranked = output_path_with_number(path, '.', placement.rank.number);
    free(path);
    *error = ranked ? NULL : out_of_memory;
    return ranked;
}
