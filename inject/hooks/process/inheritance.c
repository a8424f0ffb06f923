// This file reads `environ` directly, since bash has its own getenv.
#include "inject/hooks/process/inheritance.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/program_file.h"
#include "reports/explain/phrases.h"
#include "reports/notices/loads.h"
#include "reports/notices/notice.h"
#include "settings/settings.h"

static const char PRELOAD[] = "LD_PRELOAD";

// As they were when the library was loaded.
static const char *library;           // NULL unless it was preloaded
static char *settings[SETTING_COUNT]; // NAME=VALUE, or NULL
static const char *parts;

static bool sets(const char *entry, const char *name) {
    size_t length = strlen(name);
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

// Returns the last entry with this name, which is the one that the loader uses. An empty variable
// counts as unset.
static char *find_entry(char *const environment[], const char *name) {
    char *found = NULL;
    for (; environment && *environment; environment++) {
        found = sets(*environment, name) ? *environment : found;
    }
    return found && found[strlen(name) + 1] != '\0' ? found : NULL;
}

static const char *preloads_of(char *const environment[]) {
    const char *entry = find_entry(environment, PRELOAD);
    return entry ? entry + sizeof PRELOAD : "";
}

// A copy of the library in another folder will do, since two must not be loaded.
static bool preloads_library(char *const environment[], const char *path) {
    const char *list = preloads_of(environment), *name = basename(path);
    for (const char *at = strstr(list, name); at; at = strstr(at + 1, name)) {
        if ((at == list || strchr("/: ", at[-1])) && strchr(": ", at[strlen(name)])) {
            return true;
        }
    }
    return false;
}

// A program may overwrite its environment's strings to change its title, so they are copied.
// Another library's constructor may start a program sooner, and then calls this itself.
__attribute__((constructor)) static void remember(void) {
    static bool is_remembered;
    Dl_info self;
    if (is_remembered) {
        return;
    }
    is_remembered = true;
    if (!dladdr(PRELOAD, &self) || !preloads_library(environ, self.dli_fname)) {
        return;
    }
    library = self.dli_fname[0] == '/' ? self.dli_fname : realpath(self.dli_fname, NULL);
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        const char *entry = find_entry(environ, setting_variable(setting));
        settings[setting] = entry ? strdup(entry) : NULL;
    }
    parts = settings[SETTING_PARTS] ? strchr(settings[SETTING_PARTS], '=') + 1 : NULL;
    if (parts) {
        loads_record(parts);
    }
}

// An environment that names a folder for parts came from some `firstnan run`, perhaps a nested one,
// and a setting that it lacks was left out on purpose.
static bool lacks_settings(char *const environment[]) {
    return parts ? !find_entry(environment, setting_variable(SETTING_PARTS))
                 : !preloads_library(environment, library);
}

bool inheritance_can_read(const void *argument) {
    int saved_errno = errno;
    bool is_faulty = syscall(SYS_faccessat, AT_FDCWD, argument, F_OK) != 0 && errno == EFAULT;
    errno = saved_errno;
    return !is_faulty;
}

static bool is_lacking(char *const environment[]) {
    remember();
    return library && (!environment || inheritance_can_read(environment)) &&
           (!preloads_library(environment, library) || lacks_settings(environment));
}

static size_t count_entries(char *const environment[]) {
    size_t count = 0;
    while (environment && environment[count]) {
        count++;
    }
    return count;
}

static size_t list_room(char *const environment[]) {
    return count_entries(environment) + SETTING_COUNT + 2; // with LD_PRELOAD and NULL
}

size_t inheritance_room(char *const environment[]) {
    if (!is_lacking(environment)) {
        return 1;
    }
    size_t bytes = sizeof PRELOAD + strlen(preloads_of(environment)) + strlen(library) + 2;
    return list_room(environment) + bytes / sizeof(char *) + 1;
}

// The program's own libraries stay first, as under `firstnan run`.
static char *write_preload(char *entry, char *const environment[]) {
    const char *own = preloads_of(environment);
    char *end = stpcpy(stpcpy(stpcpy(entry, PRELOAD), "="), own);
    if (!preloads_library(environment, library)) {
        stpcpy(stpcpy(end, *own ? ":" : ""), library);
    }
    return entry;
}

// Lists what `environment` is to gain, and gives the end of that list.
static char **list_additions(char *const environment[], char **room) {
    char **next = room;
    *next++ = write_preload((char *)(room + list_room(environment)), environment);
    bool adds_settings = lacks_settings(environment);
    for (Setting setting = 0; adds_settings && setting < SETTING_COUNT; setting++) {
        if (settings[setting] && !find_entry(environment, setting_variable(setting))) {
            *next++ = settings[setting];
        }
    }
    return next;
}

static bool is_among(const char *entry, char *const *first, char *const *end) {
    size_t length = strcspn(entry, "=") + 1;
    while (first < end && strncmp(*first, entry, length) != 0) {
        first++;
    }
    return first < end;
}

char *const *inheritance_complete(char *const environment[], char **room) {
    if (!is_lacking(environment)) {
        return environment;
    }
    char **added = list_additions(environment, room), **next = added;
    for (; environment && *environment; environment++) {
        if (!is_among(*environment, room, added)) {
            *next++ = *environment;
        }
    }
    *next = NULL;
    return room;
}

// Swapping `environ` for the call would race with other threads.
char *inheritance_wrap(const char *command) {
    if (!command || !is_lacking(environ)) {
        return NULL;
    }
    char *room[inheritance_room(environ)];
    Text text = {0};
    text_add(&text, "export");
    for (char **entry = room, **end = list_additions(environ, room); entry < end; entry++) {
        text_add(&text, " ");
        phrase_shell_word(&text, *entry);
    }
    text_add(&text, "; exec /bin/sh -c ");
    phrase_shell_word(&text, command);
    text_add(&text, " sh");
    return text_finish(&text);
}

const char *inheritance_find(const char *name, char path[PATH_MAX]) {
    int saved_errno = errno;
    bool is_found = inheritance_can_read(name) && program_file_find(name, path);
    errno = saved_errno;
    return is_found ? path : "";
}

const char *inheritance_examine(const char *path) {
    remember();
    if (!parts || !inheritance_can_read(path)) {
        return NULL;
    }
    int saved_errno = errno;
    const char *obstacle = program_file_obstacle(path);
    if (!obstacle && library && access(path, X_OK) == 0 && access(library, R_OK) != 0) {
        obstacle = "cannot read firstnan's library";
    }
    if (obstacle) {
        loads_watch(parts);
    }
    errno = saved_errno;
    return obstacle;
}

void inheritance_tell(pid_t pid, const char *path, const char *obstacle) {
    int saved_errno = errno;
    ProcessKey process = process_key(pid);
    if (pid == getpid()) {
        loads_forget(parts, &process);
    }
    notice_send_escape(parts, process.text, path, obstacle);
    errno = saved_errno;
}

// AddressSanitizer refuses to start behind a preloaded library, in case that replaces malloc. This
// library does not. The program's own defaults and ASAN_OPTIONS still take precedence.
__attribute__((visibility("default"))) const char *__asan_default_options(void) {
    return "verify_asan_link_order=0";
}
