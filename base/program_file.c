#include "base/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/x86_64/abi.h"

enum {
    MAX_INTERPRETERS = 4, // as in Linux
    FIRST_LINE_BYTES = 256
};

static bool can_run(const char *path, struct stat *status) {
    return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

static bool can_run_in(const char *folder, size_t length, const char *name, char path[PATH_MAX]) {
    struct stat status;
    if (length + strlen(name) + 2 > PATH_MAX) {
        return false;
    }
    stpcpy(stpcpy(mempcpy(path, folder, length), length > 0 ? "/" : ""), name);
    return can_run(path, &status);
}

bool program_file_find(const char *name, char path[PATH_MAX]) {
    const char *folders = strchr(name, '/') ? "" : getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        size_t length = strcspn(at, ":");
        if (can_run_in(at, length, name, path)) {
            return true;
        }
        at += length;
        if (*at == '\0') {
            return false;
        }
    }
}

// Both are static. The loader reads LD_PRELOAD itself, and ldconfig, which Python asks where a
// library is, starts nothing.
static bool is_part_of_glibc(const char *path) {
    const char *name = basename(path);
    return strncmp(name, "ld-linux", strlen("ld-linux")) == 0 || strcmp(name, "ld.so") == 0 ||
           strncmp(name, "ldconfig", strlen("ldconfig")) == 0;
}

static const char *obstacle_in_elf(int file, const Elf64_Ehdr *header) {
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != ARCH_ELF_MACHINE) {
        return "is not built for " ARCH_NAME;
    }
    for (size_t i = 0; i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        off_t place = (off_t)(header->e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, place) != sizeof segment) {
            return NULL;
        }
        if (segment.p_type == PT_INTERP) {
            char loader[FIRST_LINE_BYTES] = {0};
            bool is_read = pread(file, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0;
            return is_read && strstr(loader, "ld-musl") ? "is built for musl" : NULL;
        }
    }
    return "is statically linked";
}

static const char *obstacle_in_rights(const char *path, const struct stat *status) {
    uid_t user = status->st_mode & S_ISUID ? status->st_uid : geteuid();
    gid_t group = status->st_mode & S_ISGID ? status->st_gid : getegid();
    if (user != getuid() || group != getgid()) {
        return "runs setuid or setgid";
    }
    bool gains_rights = user != 0 && getxattr(path, "security.capability", NULL, 0) > 0;
    return gains_rights ? "has file capabilities" : NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): `interpreters` bounds it
static const char *obstacle_in(const char *path, int interpreters) {
    struct stat status;
    if (interpreters > MAX_INTERPRETERS || is_part_of_glibc(path) || !can_run(path, &status)) {
        return NULL;
    }
    union {
        char line[FIRST_LINE_BYTES];
        Elf64_Ehdr header;
    } start = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, start.line, sizeof start.line - 1) > 0;
    bool is_elf = is_read && memcmp(start.line, ELFMAG, SELFMAG) == 0;
    const char *obstacle = is_elf ? obstacle_in_elf(file, &start.header) : NULL;
    if (file >= 0) {
        close(file);
    }
    if (strncmp(start.line, "#!", 2) == 0) {
        char *interpreter = start.line + 2 + strspn(start.line + 2, " \t");
        interpreter[strcspn(interpreter, " \t\n")] = '\0';
        return obstacle_in(interpreter, interpreters + 1)
                   ? "has an interpreter that takes no preload"
                   : NULL;
    }
    return obstacle ? obstacle : obstacle_in_rights(path, &status);
}

const char *program_file_obstacle(const char *path) {
    return obstacle_in(path, 0);
}
