#include "inject/annotations/step_marks.h"

#include <pthread.h>
#include <stdatomic.h>

#include "inject/annotations/names.h"
#include "inject/recorder/recorder.h"

static atomic_bool is_attached;
static _Atomic uint64_t unreported[STEPS_HEADER + 1];

static void report_marks(StepBasis marker) {
    for (uint64_t count = atomic_exchange(&unreported[marker], 0); count > 0; count--) {
        recorder_mark_step(marker);
    }
}

static void detach(void) {
    is_attached = false;
}

void step_marks_attach(void) {
    pthread_atfork(NULL, NULL, detach);
    is_attached = true;
    report_marks(STEPS_NVTX);
    report_marks(STEPS_HEADER);
}

void step_marks_add(StepBasis marker) {
    unreported[marker]++;
    if (is_attached) {
        report_marks(marker);
    }
}

static uint64_t hash_letters(const char *name) {
    uint64_t hash = 1;
    for (; *name; name++) {
        hash = name_is_letter(*name) ? hash * 131 + (unsigned char)*name : hash;
    }
    return hash;
}

// Only the first such name counts, or a "step" inside each "iteration 3" would double the steps.
static bool is_the_programs_name_for_steps(const char *name) {
    static _Atomic uint64_t chosen;
    uint64_t hash = hash_letters(name);
    uint64_t first = 0;
    return atomic_compare_exchange_strong(&chosen, &first, hash) || first == hash;
}

// Threads that each drive a GPU all mark the same step, so the one that is ahead counts.
void step_marks_note_name(const char *name) {
    static _Atomic uint64_t most;
    static _Thread_local uint64_t on_this_thread;
    if (name_is_step(name) && is_the_programs_name_for_steps(name)) {
        uint64_t before = on_this_thread++;
        if (atomic_compare_exchange_strong(&most, &before, on_this_thread)) {
            step_marks_add(STEPS_NVTX);
        }
    }
}
