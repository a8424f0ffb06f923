#include "inject/ptx/read/outline.h"

#include <limits.h>

static void read_target(Scanner *scanner, ModuleOutline *outline) {
    do {
        Slice target = scanner_expect_kind(scanner, LEXEME_NAME);
        if (slice_is(target, "debug")) {
            outline->is_debug = true;
            continue;
        }
        *JOB_APPEND(scanner->job, &outline->targets) = target;
        for (size_t i = 3; slice_starts_with(target, "sm_") && i < target.length; i++) {
            if (target.start[i] >= '0' && target.start[i] <= '9') {
                outline->architecture = outline->architecture * 10 + target.start[i] - '0';
            }
        }
    } while (scanner_accept(scanner, ","));
}

static void read_header(Scanner *scanner, ModuleOutline *outline) {
    scanner_expect(scanner, ".version");
    outline->version = scanner_expect_kind(scanner, LEXEME_NUMBER);
    scanner_expect(scanner, ".target");
    read_target(scanner, outline);
    if (outline->architecture < 50) {
        job_refuse(scanner->job, "its PTX is for a GPU older than sm_50");
    }
    if (!scanner_accept(scanner, ".address_size") || scanner_number(scanner) != 64) {
        job_refuse(scanner->job, "its PTX has 32-bit addresses");
    }
}

// Undoes the quotes and escapes. nvcc writes each byte outside ASCII in octal.
static char *read_path(Scanner *scanner) {
    Slice quoted = scanner_expect_kind(scanner, LEXEME_STRING);
    char *path = JOB_NEW(scanner->job, char, quoted.length);
    size_t length = 0;
    for (size_t i = 1; i + 1 < quoted.length && length < PATH_MAX; i++) {
        const char *at = &quoted.start[i];
        if (*at == '\\' && i + 4 < quoted.length && at[1] >= '0' && at[1] <= '3') {
            path[length++] = (char)((at[1] & 7) << 6 | (at[2] & 7) << 3 | (at[3] & 7));
            i += 3;
        } else {
            i += *at == '\\';
            path[length++] = quoted.start[i];
        }
    }
    return path;
}

// Where toolkits from NVIDIA's installers, conda, pip and distributions keep their headers.
static bool is_system_header(const char *path) {
    static const char *const marks[] = {
        "-linux/include/", "/bin/../include/", "/bin/..//include/", "/cuda/include/",
        "/usr/include/",   "/include/c++/",    "/include/cccl/",    "/site-packages/nvidia/",
    };
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (strstr(path, marks[i])) {
            return true;
        }
    }
    return false;
}

static void read_file(Scanner *scanner, ModuleOutline *outline) {
    uint64_t number = scanner_number(scanner);
    char *path = read_path(scanner);
    if (scanner->kind == LEXEME_STRING) { // the first string was only the folder
        char *name = read_path(scanner);
        path = *name == '/' ? name : job_format(scanner->job, "%s/%s", path, name);
    }
    while (scanner_accept(scanner, ",")) {
        scanner_number(scanner);
    }
    SourceFile *file = JOB_NEW(scanner->job, SourceFile, 1);
    *file = (SourceFile){path, !is_system_header(path)};
    *map_slot(scanner->job, &outline->files, NO_NAME, number) = file;
}

static void add_item(Job *job, ModuleOutline *outline, const Item *item) {
    void **slot = map_slot(job, &outline->items, item->name, 0);
    const Item *earlier = *slot;
    if (earlier && earlier->body.length) {
        if (item->body.length) {
            job_refuse(job, "its PTX defines `%.*s` twice", SLICE_BRIEF(item->name));
        }
        return;
    }
    Item *copy = JOB_NEW(job, Item, 1);
    *copy = *item;
    *slot = copy;
    if (item->kind == ITEM_KERNEL && item->body.length) {
        *JOB_APPEND(job, &outline->kernels) = job_format(job, "%.*s", SLICE(item->name));
    }
}

static Slice read_list(Scanner *scanner) {
    if (!scanner_accept(scanner, "(")) {
        return NO_NAME;
    }
    const char *start = scanner->text.start;
    while (scanner->kind != LEXEME_END && !scanner_at(scanner, ")")) {
        scanner_take(scanner);
    }
    Slice list = scanner_since(scanner, start);
    scanner_expect(scanner, ")");
    return list;
}

static Slice read_directives(Scanner *scanner) {
    const char *start = scanner->text.start;
    while (scanner->kind != LEXEME_END && !slice_among(scanner->text, "{ ;")) {
        if (scanner_accept(scanner, ".pragma")) {
            scanner_skip_past(scanner, ";");
        } else {
            scanner_take(scanner);
        }
    }
    return scanner_since(scanner, start);
}

static void read_function(Scanner *scanner, const char *start, Item *item) {
    item->kind = slice_is(scanner_take(scanner), ".entry") ? ITEM_KERNEL : ITEM_FUNCTION;
    item->results = read_list(scanner);
    item->lead = scanner_since(scanner, start);
    item->name = scanner_expect_kind(scanner, LEXEME_NAME);
    item->params = read_list(scanner);
    item->directives = read_directives(scanner);
    if (!scanner_accept(scanner, ";")) {
        const char *body = scanner->text.start;
        scanner_skip_braces(scanner);
        item->body = scanner_since(scanner, body);
    }
}

static void read_item(Scanner *scanner, ModuleOutline *outline) {
    const char *start = scanner->text.start;
    Item item = {.kind = ITEM_VARIABLE};
    if (slice_among(scanner->text, ".visible .extern .weak .common")) {
        item.is_extern = slice_is(scanner_take(scanner), ".extern");
    }
    if (slice_among(scanner->text, ".entry .func")) {
        read_function(scanner, start, &item);
        add_item(scanner->job, outline, &item);
        return;
    }
    item.variable = declaration_read_type(scanner);
    if (item.variable.area > AREA_SHARED) {
        job_refuse(scanner->job, "its PTX declares a `%.*s` variable outside any function",
                   SLICE(item.variable.area_text));
    }
    item.type_text = scanner_since(scanner, slice_end(item.variable.area_text));
    do {
        declaration_read_name(scanner, &item.variable);
        item.name = item.variable.name;
        item.name_text = scanner_since(scanner, item.name.start);
        add_item(scanner->job, outline, &item);
    } while (scanner_accept(scanner, ","));
    scanner_expect(scanner, ";");
}

void outline_read(Job *job, Slice text, ModuleOutline *outline) {
    Scanner scanner = scanner_start(job, text);
    read_header(&scanner, outline);
    while (scanner.kind != LEXEME_END) {
        if (scanner_accept(&scanner, ".file")) {
            read_file(&scanner, outline);
        } else if (scanner_accept(&scanner, ".section")) {
            scanner_take(&scanner);
            scanner_skip_braces(&scanner);
        } else if (slice_among(scanner.text, ".pragma .alias")) {
            scanner_skip_past(&scanner, ";");
        } else {
            read_item(&scanner, outline);
        }
    }
}
