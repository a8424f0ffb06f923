// NVTX has no library to intercept. Each binary that uses it loads the file that a variable names,
// and lets that fill in its table of functions. None of this starts a session.
// Its few types are spelled out here, since a toolkit need not have its headers.
#include <dlfcn.h>
#include <stdlib.h>

#include "inject/annotations/ranges.h"
#include "inject/annotations/step_marks.h"
#include "inject/system/loader.h"

static const char VARIABLE[] = "NVTX_INJECTION64_PATH";

enum {
    TABLE_OF_CALLBACKS = 1,
    MODULE_CORE = 1,
    MODULE_DOMAINS = 5,
    NO_PUSH_POP_TRACKING = -2 // what a push and a pop return with no tool attached
};

typedef enum {
    MESSAGE_NONE,
    MESSAGE_ASCII,
    MESSAGE_WIDE,
    MESSAGE_REGISTERED
} MessageType;

// nvtxEventAttributes_t
typedef struct {
    uint16_t version, size;
    uint32_t category;
    int32_t color_type;
    uint32_t color;
    int32_t payload_type, reserved;
    uint64_t payload;
    int32_t message_type;
    const void *message;
} Event;

// NvtxExportTableCallbacks
typedef struct {
    size_t size;
    int (*get_table)(int module, void ****table, unsigned *last_id);
} Callbacks;

// A wide name is converted into `room`.
static const char *name_of(MessageType type, const void *message, char room[NAME_BYTES]) {
    if (type == MESSAGE_WIDE) {
        name_copy_wide(room, message);
        return room;
    }
    return message && (type == MESSAGE_ASCII || type == MESSAGE_REGISTERED) ? message : "";
}

static const char *name_of_event(const Event *event, char room[NAME_BYTES]) {
    bool has_message = event && event->size >= sizeof *event;
    return has_message ? name_of(event->message_type, event->message, room) : "";
}

static uint64_t start(const char *name) {
    step_marks_note_name(name);
    return ranges_start(name);
}

static int push(const void *domain, const char *name) {
    step_marks_note_name(name);
    ranges_push(domain, name);
    return NO_PUSH_POP_TRACKING;
}

// The handle of a domain or a registered string is its text.
#define STRING_FORMS(form, type)                                                                   \
    static void mark_##form(const void *text) {                                                    \
        char room[NAME_BYTES];                                                                     \
        step_marks_note_name(name_of(type, text, room));                                           \
    }                                                                                              \
    static uint64_t start_##form(const void *text) {                                               \
        char room[NAME_BYTES];                                                                     \
        return start(name_of(type, text, room));                                                   \
    }                                                                                              \
    static int push_##form(const void *text) {                                                     \
        char room[NAME_BYTES];                                                                     \
        return push(NULL, name_of(type, text, room));                                              \
    }                                                                                              \
    static const void *create_domain_##form(const void *text) {                                    \
        char room[NAME_BYTES];                                                                     \
        return name_keep(name_of(type, text, room));                                               \
    }                                                                                              \
    static const void *register_##form(const void *domain, const void *text) {                     \
        (void)domain;                                                                              \
        return create_domain_##form(text);                                                         \
    }

STRING_FORMS(ascii, MESSAGE_ASCII)
STRING_FORMS(wide, MESSAGE_WIDE)

static void mark_event(const Event *event) {
    char room[NAME_BYTES];
    step_marks_note_name(name_of_event(event, room));
}

static uint64_t start_event(const Event *event) {
    char room[NAME_BYTES];
    return start(name_of_event(event, room));
}

static void mark_in(const void *domain, const Event *event) {
    (void)domain;
    mark_event(event);
}

static uint64_t start_in(const void *domain, const Event *event) {
    (void)domain;
    return start_event(event);
}

static void end_in(const void *domain, uint64_t id) {
    (void)domain;
    ranges_end(id);
}

static int push_in(const void *domain, const Event *event) {
    char room[NAME_BYTES];
    return push(domain, name_of_event(event, room));
}

static int push_event(const Event *event) {
    return push_in(NULL, event);
}

static int pop_in(const void *domain) {
    ranges_pop(domain);
    return NO_PUSH_POP_TRACKING;
}

static int pop(void) {
    return pop_in(NULL);
}

// These are indexed by NvtxCallbackIdCore and NvtxCallbackIdCore2. NVTX makes the missing ones do
// nothing.
// clang-format off
static void *const CORE[] = {
    [1] = mark_event, mark_ascii, mark_wide,
    [4] = start_event, start_ascii, start_wide, ranges_end,
    [8] = push_event, push_ascii, push_wide, pop};
static void *const DOMAINS[] = {
    [1] = mark_in, start_in, end_in, push_in, pop_in,
    [10] = register_ascii, register_wide, create_domain_ascii, create_domain_wide};
// clang-format on

static void install(const Callbacks *callbacks, int module, void *const *functions, size_t count) {
    void ***table = NULL;
    unsigned last_id = 0;
    if (!callbacks->get_table(module, &table, &last_id)) {
        return;
    }
    for (size_t id = 0; id < count && id <= last_id; id++) {
        if (functions[id] && table[id]) {
            *table[id] = functions[id];
        }
    }
}

__attribute__((visibility("default"))) int
InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id)) {
    const Callbacks *callbacks = get_export_table(TABLE_OF_CALLBACKS);
    if (!callbacks) {
        return false;
    }
    install(callbacks, MODULE_CORE, CORE, sizeof CORE / sizeof *CORE);
    install(callbacks, MODULE_DOMAINS, DOMAINS, sizeof DOMAINS / sizeof *DOMAINS);
    return true;
}

// A binary reads the variable once, often before any CUDA call, so this cannot wait for a session.
// If a profiler has set the variable, it is left alone. Bash has its own setenv, which must not run
// so early.
__attribute__((constructor)) static void offer_injection(void) {
    const char *taken = getenv(VARIABLE);
    Dl_info self;
    if ((!taken || !*taken) && dladdr(VARIABLE, &self)) {
        __typeof__(setenv) *set = loader_find(RTLD_NEXT, "setenv");
        if (set) {
            set(VARIABLE, self.dli_fname, true);
        }
    }
}
