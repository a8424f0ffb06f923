// A job is one piece of work on untrusted text. All its memory is freed at once, and it can be
// abandoned from any depth, so the code that does the work need not pass failures back.
#ifndef FIRSTNAN_INJECT_PTX_JOB_H
#define FIRSTNAN_INJECT_PTX_JOB_H

#include <setjmp.h>

#include "base/list.h"
#include "base/text.h"

enum {
    JOB_MAX_BYTES = 512 << 20
};

typedef struct JobBlock JobBlock;

// A zeroed Job is ready to run.
typedef struct {
    JobBlock *blocks;
    size_t bytes;
    Text scratch;
    jmp_buf escape;
    bool out_of_memory;
    char refusal[160];
} Job;

// Returns false if `work` was abandoned. `out_of_memory` or `refusal` then says why.
bool job_run(Job *job, void (*work)(Job *job, void *context), void *context);
void job_free(Job *job);

_Noreturn void job_refuse(Job *job, const char *format, ...) PRINTF_LIKE(2, 3);

// Abandons the job unless an allocation made outside it succeeded.
void job_need(Job *job, bool allocated);

// Returns zeroed memory, or abandons the job.
void *job_allocate(Job *job, size_t count, size_t size) __attribute__((returns_nonnull));
#define JOB_NEW(job, Type, count) ((Type *)job_allocate(job, count, sizeof(Type)))

char *job_format(Job *job, const char *format, ...) PRINTF_LIKE(2, 3);

// Like LIST_APPEND, but the list lives in the job's memory.
#define JOB_APPEND(job, list)                                                                      \
    ((__typeof__((list)->items))job_append(job, &(list)->items, &(list)->count, &(list)->capacity, \
                                           sizeof(__typeof__(*(list)->items))))

void *job_append(Job *job, void *items_field, size_t *count, size_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#endif
