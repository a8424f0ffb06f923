#include "base/program_file.h"

#include <elf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "arch/x86_64/abi.h"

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

// glibc's loader and ldconfig are static, but hide nothing. The loader reads LD_PRELOAD itself, and
// ldconfig, which Python runs to find a library, starts no other program.
static bool is_part_of_glibc(const char *path) {
    const char *name = basename(path);
    return strncmp(name, "ld-linux", strlen("ld-linux")) == 0 || strcmp(name, "ld.so") == 0 ||
           strncmp(name, "ldconfig", strlen("ldconfig")) == 0;
}

ElfObstacle program_file_elf_obstacle(int file) {
    Elf64_Ehdr header = {0};
    if (pread(file, &header, sizeof header, 0) < 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != ARCH_ELF_MACHINE) {
        return ELF_FOR_OTHER_MACHINE;
    }
    for (size_t i = 0; i < header.e_phnum; i++) {
        Elf64_Phdr segment;
        off_t place = (off_t)(header.e_phoff + i * sizeof segment);
        if (pread(file, &segment, sizeof segment, place) != sizeof segment) {
            return ELF_NO_OBSTACLE;
        }
        if (segment.p_type == PT_INTERP) {
            char loader[FIRST_LINE_BYTES] = {0};
            bool is_read = pread(file, loader, sizeof loader - 1, (off_t)segment.p_offset) > 0;
            return is_read && strstr(loader, "ld-musl") ? ELF_FOR_MUSL : ELF_NO_OBSTACLE;
        }
    }
    return ELF_STATIC;
}

static const char *obstacle_in_elf(int file) {
    static const char *const phrases[] = {[ELF_FOR_OTHER_MACHINE] = ("is not built for " ARCH_NAME),
                                          [ELF_STATIC] = "is statically linked",
                                          [ELF_FOR_MUSL] = "is built for musl"};
    return phrases[program_file_elf_obstacle(file)];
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
    char line[FIRST_LINE_BYTES] = {0};
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, line, sizeof line - 1) > 0;
    bool is_elf = is_read && memcmp(line, ELFMAG, SELFMAG) == 0;
    const char *obstacle = is_elf ? obstacle_in_elf(file) : NULL;
    if (file >= 0) {
        close(file);
    }
    if (strncmp(line, "#!", 2) == 0) {
        char *interpreter = line + 2 + strspn(line + 2, " \t");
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
