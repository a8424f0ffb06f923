#include "tool/doctor/program.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/x86_64/abi.h"
#include "base/program_file.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"

typedef struct {
    Outline *outline;
    unsigned obstacles;
} Examination;

static void add_obstacle(Examination *examination, const char *what, const char *remedy) {
    outline_add(examination->outline, (Role){"obstacle", PRIORITY_HIGH, STYLE_WARNING}, "%s", what);
    outline_add(examination->outline, (Role){"remedy", PRIORITY_HIGH, STYLE_ADVICE}, "%s", remedy);
    examination->obstacles++;
}

// Returns the interpreter of a script, to be freed, or NULL if the file is not a script. For a
// script that uses `env`, it returns the program that `env` would run.
static char *interpreter_of(int file) {
    char line[FIRST_LINE_BYTES + 1] = "";
    if (pread(file, line, FIRST_LINE_BYTES, 0) < 2 || strncmp(line, "#!", 2) != 0) {
        return NULL;
    }
    line[strcspn(line, "\n")] = '\0';
    char *rest = NULL;
    const char *first = strtok_r(line + 2, " \t", &rest);
    const char *word = first && strcmp(basename(first), "env") == 0 ? "-" : first;
    while (word && (word[0] == '-' || strchr(word, '='))) {
        word = strtok_r(NULL, " \t", &rest);
    }
    return first ? allocated(strdup(word ? word : first)) : NULL;
}

// The kernel asks the loader for its secure mode only when the program would gain something.
static void examine_privileges(Examination *examination, int file) {
    static const char remedy[] = "run a copy of it, which has no such privilege";
    struct stat status;
    struct statvfs volume;
    if (fstat(file, &status) != 0 || (fstatvfs(file, &volume) == 0 && volume.f_flag & ST_NOSUID)) {
        return;
    }
    bool sets_user = status.st_mode & S_ISUID;
    bool sets_group = (status.st_mode & S_ISGID) && (status.st_mode & S_IXGRP);
    if ((sets_user && status.st_uid != getuid()) || (sets_group && status.st_gid != getgid())) {
        add_obstacle(examination, "it is setuid or setgid, so the loader ignores LD_PRELOAD",
                     remedy);
    } else if (getuid() != 0 && fgetxattr(file, "security.capability", NULL, 0) > 0) {
        add_obstacle(examination, "it has file capabilities, so the loader ignores LD_PRELOAD",
                     remedy);
    } else if (sets_user || sets_group) {
        outline_add(examination->outline, fact("note", PRIORITY_HIGH),
                    "it is setuid or setgid to you; for other users the loader ignores LD_PRELOAD");
    }
}

// The first section of a type, and the index of the section that holds its names.
typedef struct {
    Elf_Data *data; // NULL when there is none, which libelf reads as empty
    size_t names;
} Table;

static Table find_table(Elf *elf, GElf_Word type) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type == type) {
            return (Table){elf_getdata(section, NULL), header.sh_link};
        }
    }
    return (Table){0};
}

static bool needs_library(Elf *elf, const char *prefix) {
    Table table = find_table(elf, SHT_DYNAMIC);
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(table.data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, table.names, entry.d_un.d_val) : NULL;
        if (name && strncmp(name, prefix, strlen(prefix)) == 0) {
            return true;
        }
    }
    return false;
}

static bool exports(Elf *elf, const char *wanted) {
    Table table = find_table(elf, SHT_DYNSYM);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table.data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, table.names, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, wanted) == 0) {
            return true;
        }
    }
    return false;
}

static bool variable_has(const char *name, const char *part) {
    const char *value = getenv(name);
    return value && strstr(value, part);
}

// The library tells the sanitizer to allow a preload, but a program's own defaults replace that.
static bool sanitizer_refuses(Elf *elf) {
    return needs_library(elf, "libasan.so") && exports(elf, "__asan_default_options") &&
           !variable_has("ASAN_OPTIONS", "verify_asan_link_order=0") &&
           !variable_has("LD_PRELOAD", "libasan.so");
}

static void examine_elf(Examination *examination, Elf *elf, int file) {
    ElfObstacle obstacle = program_file_elf_obstacle(file);
    if (obstacle == ELF_FOR_OTHER_MACHINE) {
        add_obstacle(examination, "it is not a " ARCH_DESCRIPTION " program",
                     "build it for " ARCH_NAME);
    } else if (obstacle == ELF_STATIC) {
        add_obstacle(examination, "it is statically linked, so no loader reads LD_PRELOAD",
                     "link it without -static; nvcc's static CUDA runtime is no obstacle");
    } else if (obstacle == ELF_FOR_MUSL) {
        add_obstacle(examination, "it uses musl, and the library needs glibc",
                     "build it against glibc");
    } else if (sanitizer_refuses(elf)) {
        add_obstacle(examination,
                     "it has its own defaults for AddressSanitizer, which then refuses a preload",
                     "set ASAN_OPTIONS=verify_asan_link_order=0");
    }
    examine_privileges(examination, file);
}

// Returns false if the file is not an ELF program.
static bool examine_binary(Examination *examination, int file) {
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    GElf_Phdr segment;
    bool is_elf = elf && elf_kind(elf) == ELF_K_ELF && gelf_getphdr(elf, 0, &segment);
    if (is_elf) {
        examine_elf(examination, elf, file);
    }
    elf_end(elf);
    return is_elf;
}

// Returns 0 if the program could be examined, and otherwise the exit status.
static int examine_file(Examination *examination, const char *name, unsigned depth) {
    char path[PATH_MAX];
    if (!program_file_find(name, path)) {
        print_message("cannot find an executable file '%s'", name);
        return STATUS_NOT_FOUND;
    }
    outline_add(examination->outline,
                depth == 0 ? heading(PRIORITY_HIGH, STYLE_PLAIN) : fact("run by", PRIORITY_HIGH),
                "%s", path);
    int status = STATUS_CANNOT_RUN;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    char *interpreter = file >= 0 && depth < MAX_INTERPRETERS ? interpreter_of(file) : NULL;
    if (file < 0) {
        print_message("cannot read %s: %m", path);
    } else if (interpreter) {
        status = examine_file(examination, interpreter, depth + 1);
    } else if (examine_binary(examination, file)) {
        status = 0;
    } else {
        print_message("%s is neither an ELF program nor a script that leads to one", path);
    }
    if (file >= 0) {
        close(file);
    }
    free(interpreter);
    return status;
}

int examine_program(Outline *outline, const char *name) {
    Examination examination = {.outline = outline};
    int status = examine_file(&examination, name, 0);
    if (status != 0) {
        outline_clear(outline);
        return status;
    }
    if (examination.obstacles > 0) {
        outline_add(outline, heading(PRIORITY_HIGH, STYLE_BAD),
                    "firstnan cannot check it as it is");
        return STATUS_BAD;
    }
    outline_add(outline, heading(PRIORITY_HIGH, STYLE_GOOD), "nothing in it stops the preload");
    outline_add(outline, fact("note", PRIORITY_HIGH),
                "what it starts is checked too, unless sudo, ssh, a container or the like drops "
                "LD_PRELOAD on the way; then put firstnan inside that");
    return STATUS_CLEAN;
}
