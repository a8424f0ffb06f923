#include "inject/audit/ledger.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "inject/program/signature.h"
#include "inject/system/lock.h"

// These limits bound a long run's memory. They are far more than CUPTI holds back.
enum {
    MOST_SPANS = 1 << 17, // of one thread
    MOST_WAITING = 1 << 19,
    LINKS = 1 << 19
};

#define OWN_PREFIX "firstnan_"
#define NOBODY SIZE_MAX
#define SEVERAL (SIZE_MAX - 1)
#define STILL_OPEN UINT64_MAX

typedef struct {
    uint64_t begin, end;
    size_t owner;
    bool is_launch, has_call;
} Span;

typedef struct {
    uint32_t id;
    uint64_t dropped; // spans before the first that is kept
    LIST(Span) spans;
} Thread;

// An API call that was made during a span.
typedef struct {
    const Thread *thread;
    uint32_t span; // the low half of its number among the thread's
    uint32_t correlation;
} Link;

typedef struct Name {
    struct Name *readable; // the entry of its demangled form, once that is needed
    size_t node;           // the operator that has this name in a graph
    double node_seconds;
    uint64_t missed;
    struct Name *next;
    char text[];
} Name;

typedef struct {
    Name *name;
    double seconds;
    uint32_t correlation;
    bool is_node;
} Kernel;

static Lock lock = {.rank = LOCK_LEDGER};
static void *thread_tree, *name_tree; // of the Threads, and of each Name's text
static Name *names;
static Link *links; // by the low bits of their correlation
static LIST(Kernel) waiting;
static LIST(double) seconds_by_operator;
static uint64_t kernels, launches, recorded_launches;
static bool has_lost;

uint64_t ledger_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static int compare_threads(const void *a, const void *b) {
    uint32_t first = ((const Thread *)a)->id, second = ((const Thread *)b)->id;
    return (first > second) - (first < second);
}

static Thread *find_thread(uint32_t id) {
    Thread **found = tfind(&(Thread){.id = id}, &thread_tree, compare_threads);
    return found ? *found : NULL;
}

static Thread *thread_of(uint32_t id) {
    Thread *thread = find_thread(id);
    if (!thread && (thread = calloc(1, sizeof *thread))) {
        thread->id = id;
        if (!tsearch(thread, &thread_tree, compare_threads)) {
            free(thread);
            return NULL;
        }
    }
    return thread;
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(a, b);
}

static Name *name_of(const char *text) {
    char **found = tfind(text, &name_tree, compare_texts);
    if (found) {
        return (Name *)(*found - offsetof(Name, text));
    }
    size_t size = strlen(text) + 1;
    Name *name = calloc(1, sizeof *name + size);
    if (!name || !tsearch(memcpy(name->text, text, size), &name_tree, compare_texts)) {
        free(name);
        has_lost = true;
        return NULL;
    }
    name->node = NOBODY;
    name->next = names;
    return names = name;
}

static Name *readable(Name *name) {
    Signature signature;
    if (!name->readable && signature_parse(name->text, &signature)) {
        name->readable = name_of(signature.name);
        signature_free(&signature);
    }
    return name->readable ? name->readable : name;
}

void ledger_open_span(uint32_t thread_id, uint64_t time, bool is_launch) {
    lock_take(&lock);
    Thread *thread = thread_of(thread_id);
    if (thread && thread->spans.count == MOST_SPANS) {
        thread->dropped += thread->spans.count = MOST_SPANS / 2;
        memcpy(thread->spans.items, thread->spans.items + MOST_SPANS / 2,
               MOST_SPANS / 2 * sizeof(Span));
    }
    Span *span = thread ? LIST_APPEND(&thread->spans) : NULL;
    if (span) {
        *span = (Span){.begin = time, .end = STILL_OPEN, .owner = NOBODY, .is_launch = is_launch};
    }
    has_lost |= !span;
    lock_release(&lock);
}

static Span *open_span_of(uint32_t id) {
    Thread *thread = find_thread(id);
    Span *last =
        thread && thread->spans.count ? &thread->spans.items[thread->spans.count - 1] : NULL;
    return last && last->end == STILL_OPEN ? last : NULL;
}

void ledger_note_owner(uint32_t thread_id, size_t operator_index) {
    lock_take(&lock);
    Span *span = open_span_of(thread_id);
    if (span) {
        span->owner = operator_index;
    }
    lock_release(&lock);
}

void ledger_close_span(uint32_t thread_id, uint64_t time) {
    lock_take(&lock);
    Span *span = open_span_of(thread_id);
    if (span) {
        span->end = time;
        launches += span->is_launch;
    }
    lock_release(&lock);
}

void ledger_note_node(const char *text, size_t operator_index) {
    lock_take(&lock);
    Name *name = name_of(text);
    if (name) {
        name->node =
            name->node == NOBODY || name->node == operator_index ? operator_index : SEVERAL;
    }
    lock_release(&lock);
}

static size_t spans_begun_by(const Thread *thread, uint64_t time) {
    size_t low = 0, high = thread->spans.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        thread->spans.items[middle].begin <= time ? (low = middle + 1) : (high = middle);
    }
    return low;
}

static void link_call(uint32_t correlation, Thread *thread, uint64_t begin, uint64_t end) {
    size_t count = spans_begun_by(thread, end);
    has_lost |= count == 0 && thread->dropped > 0;
    for (size_t i = count; i > 0 && thread->spans.items[i - 1].end >= begin; i--) {
        Span *span = &thread->spans.items[i - 1];
        recorded_launches += span->is_launch && !span->has_call;
        span->has_call = true;
        if (i == count || span->is_launch) { // a call of the runtime's may hold a fill as well
            links[correlation % LINKS] = (Link){thread, thread->dropped + i - 1, correlation};
        }
    }
}

static void add_seconds(size_t operator_index, double seconds) {
    while (seconds_by_operator.count <= operator_index) {
        if (!LIST_APPEND(&seconds_by_operator)) {
            has_lost = true;
            return;
        }
    }
    seconds_by_operator.items[operator_index] += seconds;
}

static const Link *link_at(uint32_t correlation) {
    return links && links[correlation % LINKS].thread ? &links[correlation % LINKS] : NULL;
}

// A span that is still open may not know its owner yet.
static bool try_match(const Kernel *kernel, bool is_last_chance) {
    const Link *link = link_at(kernel->correlation);
    if (!link || link->correlation != kernel->correlation) {
        return false;
    }
    uint32_t place = link->span - (uint32_t)link->thread->dropped;
    const Span *span = place < link->thread->spans.count ? &link->thread->spans.items[place] : NULL;
    if (span && span->end == STILL_OPEN && !is_last_chance) {
        return false;
    }
    if (span && span->owner != NOBODY) {
        add_seconds(span->owner, kernel->seconds);
    } else if (kernel->is_node) {
        readable(kernel->name)->node_seconds += kernel->seconds;
    }
    return true;
}

// The oldest `due` kernels get no further chance, and count as missed if they do not match.
static void match_waiting(size_t due) {
    size_t kept = 0;
    for (size_t i = 0; i < waiting.count; i++) {
        const Kernel *kernel = &waiting.items[i];
        if (try_match(kernel, i < due)) {
            continue;
        }
        if (i < due) {
            readable(kernel->name)->missed++;
        } else {
            waiting.items[kept++] = *kernel;
        }
    }
    waiting.count = kept;
}

// A quiet thread's records come late, and must not displace those of newer calls.
void ledger_add_call(uint32_t correlation, uint32_t thread_id, uint64_t begin, uint64_t end) {
    lock_take(&lock);
    Thread *thread = find_thread(thread_id);
    links = links ? links : calloc(LINKS, sizeof *links);
    has_lost |= !links || end == 0;
    if (thread && links) {
        Link *link = &links[correlation % LINKS], before = *link;
        link_call(correlation, thread, begin, end);
        if (before.thread && (int32_t)(before.correlation - correlation) > 0) {
            match_waiting(0);
            *link = before;
        }
    }
    lock_release(&lock);
}

static void keep_waiting(Kernel kernel) {
    const Link *link = link_at(kernel.correlation);
    has_lost |= link && (int32_t)(link->correlation - kernel.correlation) > 0; // it was replaced
    if (waiting.count == MOST_WAITING) {
        match_waiting(MOST_WAITING / 2);
    }
    Kernel *place = LIST_APPEND(&waiting);
    if (place) {
        *place = kernel;
    }
    has_lost |= !place;
}

void ledger_add_kernel(uint32_t correlation, const char *mangled, double seconds, bool is_node) {
    if (strncmp(mangled, OWN_PREFIX, strlen(OWN_PREFIX)) == 0) {
        return;
    }
    lock_take(&lock);
    kernels++;
    Kernel kernel = {name_of(mangled), seconds, correlation, is_node};
    if (kernel.name && !try_match(&kernel, false)) {
        keep_waiting(kernel);
    }
    lock_release(&lock);
}

void ledger_match_waiting(void) {
    lock_take(&lock);
    match_waiting(0);
    lock_release(&lock);
}

uint64_t ledger_launches(void) {
    lock_take(&lock);
    uint64_t count = launches;
    lock_release(&lock);
    return count;
}

const char *ledger_doubt(uint64_t earlier_launches) {
    lock_take(&lock);
    const char *doubt =
        has_lost ? "some of CUPTI's records could not be kept or matched"
        : recorded_launches < earlier_launches
            ? "CUPTI did not report every launch, so another tool may have taken it over"
            : NULL;
    lock_release(&lock);
    return doubt;
}

static bool list_missed(Audit *audit) {
    for (const Name *name = names; name; name = name->next) {
        char *text = name->missed ? strdup(name->text) : NULL;
        MissedKernel *kernel = text ? LIST_APPEND(&audit->missed) : NULL;
        if (kernel) {
            *kernel = (MissedKernel){text, name->missed};
        } else if (name->missed) {
            free(text);
            return false;
        }
    }
    return true;
}

// Times are left out unless the records are whole, since a partial time would read as the total.
bool ledger_conclude(Report *report, bool is_whole) {
    lock_take(&lock);
    report->audit.kernels = kernels;
    match_waiting(waiting.count);
    for (const Name *name = names; name; name = name->next) {
        if (name->node < SEVERAL) {
            add_seconds(name->node, name->node_seconds);
        }
    }
    for (size_t i = 0; is_whole && i < seconds_by_operator.count && i < report->operators.count;
         i++) {
        report->operators.items[i].gpu_seconds = seconds_by_operator.items[i];
    }
    bool kept = !is_whole || list_missed(&report->audit);
    lock_release(&lock);
    return kept;
}
