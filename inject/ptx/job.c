#include "inject/ptx/job.h"

#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 64 << 10
};

struct JobBlock {
    JobBlock *next;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

bool job_run(Job *job, void (*work)(Job *job, void *context), void *context) {
    if (setjmp(job->escape)) {
        return false;
    }
    work(job, context);
    return true;
}

void job_free(Job *job) {
    while (job->blocks) {
        JobBlock *next = job->blocks->next;
        free(job->blocks);
        job->blocks = next;
    }
    job->bytes = 0;
    free(job->scratch.bytes);
    job->scratch = (Text){0};
}

void job_refuse(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *reason = text_vformat(format, arguments);
    va_end(arguments);
    job_need(job, reason);
    snprintf(job->refusal, sizeof job->refusal, "%s", reason);
    free(reason);
    longjmp(job->escape, 1);
}

void job_need(Job *job, bool allocated) {
    if (!allocated) {
        job->out_of_memory = true;
        longjmp(job->escape, 1);
    }
}

void *job_allocate(Job *job, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > JOB_MAX_BYTES ||
        job->bytes + bytes > JOB_MAX_BYTES) {
        job_refuse(job, "its PTX is too large to analyse");
    }
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!job->blocks || job->blocks->size - job->blocks->used < bytes) {
        size_t room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        JobBlock *block = calloc(1, sizeof *block + room);
        job_need(job, block);
        block->next = job->blocks;
        block->size = room;
        job->blocks = block;
        job->bytes += room;
    }
    void *memory = job->blocks->bytes + job->blocks->used;
    job->blocks->used += bytes;
    return memory;
}

char *job_format(Job *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    job->scratch.length = 0;
    text_vprintf(&job->scratch, format, arguments);
    va_end(arguments);
    job_need(job, !job->scratch.failed);
    char *text = JOB_NEW(job, char, job->scratch.length + 1);
    return job->scratch.length ? memcpy(text, job->scratch.bytes, job->scratch.length) : text;
}

void *job_append(Job *job, void *items_field, size_t *count, size_t *capacity, size_t item_size) {
    char *items;
    memcpy(&items, items_field, sizeof items);
    if (*count == *capacity) {
        *capacity = *capacity ? 2 * *capacity : 1;
        char *larger = job_allocate(job, *capacity, item_size);
        if (items) {
            memcpy(larger, items, *count * item_size);
        }
        items = larger;
        memcpy(items_field, &items, sizeof items);
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}
