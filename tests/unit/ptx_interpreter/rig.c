// Criterion gives each test a process of its own, so the state is global and is never reset.
#include "tests/unit/ptx_interpreter/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BUFFERS = 512,
    ALIGNMENT = 256
};

static PtxSpan buffers[MOST_BUFFERS];
static size_t buffer_count;
static PtxModule *module;

static _Noreturn void give_up(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

void *rig_allocate(size_t size) {
    void *bytes = NULL;
    if (buffer_count == MOST_BUFFERS || posix_memalign(&bytes, ALIGNMENT, size + ALIGNMENT) != 0) {
        give_up("rig_allocate", "no room");
    }
    buffers[buffer_count++] = (PtxSpan){AT(bytes), size, bytes, true};
    return memset(bytes, 0, size);
}

void rig_make_read_only(const void *buffer) {
    for (size_t i = 0; i < buffer_count; i++) {
        buffers[i].writable &= buffers[i].bytes != buffer;
    }
}

static bool resolve(void *owner, uint64_t address, PtxSpan *span) {
    (void)owner;
    for (size_t i = 0; i < buffer_count; i++) {
        if (address - buffers[i].address < buffers[i].size) {
            *span = buffers[i];
            return true;
        }
    }
    return false;
}

static bool allocate(void *owner, uint64_t size, uint64_t alignment, PtxSpan *span) {
    return alignment <= ALIGNMENT && size <= INT32_MAX &&
           resolve(owner, AT(rig_allocate(size)), span);
}

const PtxMemory rig_memory = {.resolve = resolve, .allocate = allocate};

const PtxModule *rig_load(const char *text) {
    PtxMessage error;
    ptx_unload(module);
    module = ptx_load(text, &rig_memory, &error);
    if (!module) {
        give_up("ptx_load", error.text);
    }
    return module;
}

const PtxModule *rig_load_build(Build build) {
    static const char *const PATHS[] = {PTX_FOLDER "/optimised.ptx", PTX_FOLDER "/debug.ptx",
                                        PTX_FOLDER "/fast_math.ptx"};
    FILE *file = fopen(PATHS[build], "r");
    char *text = NULL;
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        give_up("cannot read", PATHS[build]);
    }
    fclose(file);
    rig_load(text);
    free(text);
    return module;
}

const PtxModule *rig_load_body(const char *body) {
    char text[4096];
    snprintf(text, sizeof text,
             PTX_HEADER ".const .align 4 .u32 table[2] = {7, 8};\n"
                        ".extern .shared .align 16 .b8 dynamic[];\n"
                        ".entry k(.param .u64 out_param, .param .u64 in_param) {\n"
                        ".reg .pred p<4>; .reg .b32 r<8>, tid, bid; .reg .b64 x<4>, out, in;\n"
                        "ld.param.u64 out, [out_param]; ld.param.u64 in, [in_param];\n"
                        "mov.u32 tid, %%tid.x; mov.u32 bid, %%ctaid.x;\n"
                        "%s\n}\n",
             body);
    return rig_load(text);
}

const PtxKernel *rig_kernel(const char *name) {
    for (size_t i = 0; i < ptx_kernel_count(module); i++) {
        if (strcmp(ptx_kernel_info(ptx_kernel_at(module, i))->name, name) == 0) {
            return ptx_kernel_at(module, i);
        }
    }
    give_up("no such kernel", name);
}

Outcome rig_try(const char *kernel, PtxLaunch launch) {
    Outcome outcome = {0};
    outcome.status =
        ptx_run(rig_kernel(kernel), &launch, &rig_memory, &outcome.counters, &outcome.error);
    return outcome;
}

PtxCounters rig_run(const char *kernel, PtxLaunch launch) {
    Outcome outcome = rig_try(kernel, launch);
    if (outcome.status != PTX_OK) {
        give_up("ptx_run", outcome.error.text);
    }
    return outcome.counters;
}

uint64_t rig_random(void) {
    static unsigned short state[3] = {1, 2, 3};
    uint64_t upper = (uint32_t)jrand48(state);
    return upper << 32 | (uint32_t)jrand48(state);
}

float *rig_random_floats(size_t count, float limit) {
    float *values = RIG_NEW(float, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = (float)(int64_t)rig_random() * 0x1p-63F * limit;
    }
    return values;
}
