// The NVTX ranges that are open on the calling thread. Nothing here allocates or takes a lock.
#ifndef FIRSTNAN_INJECT_ANNOTATIONS_RANGES_H
#define FIRSTNAN_INJECT_ANNOTATIONS_RANGES_H

#include <stdint.h>

#include "inject/annotations/names.h"
#include "reports/diagnosis/observations.h"

enum {
    RANGES_DEPTH = 24, // deeper ones are counted and not kept
    LABEL_BYTES = RANGES_DEPTH * NAME_BYTES
};

typedef struct {
    const void *domain; // of one that was pushed
    uint64_t id;        // of one that was started, else 0
    char name[NAME_BYTES];
} Range;

typedef struct {
    uint64_t revision; // grows with each change
    size_t count, started_count, too_deep;
    Range items[RANGES_DEPTH]; // outermost first
} Ranges;

// Each domain has a stack of its own.
void ranges_push(const void *domain, const char *name);
void ranges_pop(const void *domain);

// These may overlap. One belongs to the thread that started it, and any thread may end it.
uint64_t ranges_start(const char *name);
void ranges_end(uint64_t id);

const Ranges *ranges_open(void);

// The names of the outermost `count`, joined by '/'.
void ranges_label(const Ranges *ranges, size_t count, char label[LABEL_BYTES]);

// The calling thread has just had this call counted.
void ranges_label_operator(const CallId *id);

#endif
