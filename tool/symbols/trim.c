// A stack is taken inside a hook. From there to the user's `kernel<<<...>>>(...)` it passes
//
//   the runtime         in libcudart, or linked in: __cudaLaunchKernel, libcudart_static_<hash>
//   inline wrappers     from CUDA's headers
//   nvcc's stubs        __device_stub_<mangled kernel>, and __wrapper__device_stub_<template>
//   the host stub       a function with the kernel's own name, on the kernel's own line
//
// any of which an optimised build may have inlined or jumped over.
#include "tool/symbols/trim.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "tool/cli/messages.h"

static const char *const cuda_modules[] = {
    "libfirstnan.so*",
    "libcuda.so*",
    "libcudart*.so*",
    "libcublas*.so*",
    "libcudnn*.so*",
    "libcufft*.so*",
    "libcurand*.so*",
    "libcusolver*.so*",
    "libcusparse*.so*",
    "libnccl*.so*",
    NULL,
};

static const char *const cuda_files[] = {
    "*/cuda_runtime.h",
    "*/cuda_runtime_api.h",
    "*/crt/device_functions.h",
    "*/crt/host_runtime.h",
    "*/cublas_api.h",
    "*/cublasLt.h",
    "*.cudafe1.stub.c",
    "*/include/cccl/*",
    "*/include/cub/*",
    "*/include/thrust/*",
    NULL,
};

// These patterns apply only to a frame without a file. A frame's file is the better test, since a
// user's own function may be named `cudaCheck`.
static const char *const cuda_functions[] = {
    "cuda[A-Z]*", "__cuda*", "libcudart_static_*", "cub::*", "thrust::*", NULL,
};

static const char *const device_stubs[] = {"__device_stub_*", "*__wrapper__device_stub_*", NULL};
static const char *const c_libraries[] = {"libc.so*", "libc-[0-9]*", "libpthread*", NULL};

static bool matches(const char *text, const char *const *patterns) {
    for (; text && *patterns; patterns++) {
        if (fnmatch(*patterns, text, 0) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_in(const Frame *frame, const char *const *modules) {
    return frame->module && matches(basename(frame->module), modules);
}

static bool is_cuda(const Frame *frame) {
    return is_in(frame, cuda_modules) || matches(frame->file, cuda_files) ||
           matches(frame->function, device_stubs) ||
           (!frame->file && matches(frame->function, cuda_functions));
}

// An unnamed frame, or one of the C library, is CUDA's only if CUDA called it, as when the runtime
// calls pthread_once.
static bool could_be_cuda(const Frame *frame) {
    return !frame->function || is_in(frame, c_libraries);
}

// "net::scale<float, true>" gives "scale". DWARF and the demangler spell the rest differently.
static char *unqualified(const char *name) {
    const char *start = name;
    int depth = 0;
    for (const char *cursor = name; *cursor; cursor++) {
        depth += (*cursor == '<') - (*cursor == '>');
        if (depth == 0 && strncmp(cursor, "::", 2) == 0) {
            start = cursor + 2;
        }
    }
    return allocated(strndup(start, strcspn(start, "<")));
}

static bool has_unqualified_name(const char *function, const char *prefix, const char *name) {
    char *actual = unqualified(function);
    size_t length = strlen(prefix);
    bool same = strncmp(actual, prefix, length) == 0 && strcmp(actual + length, name) == 0;
    free(actual);
    return same;
}

static bool is_device_stub_of(const char *stub, const char *kernel) {
    char *mangled = allocated(text_format("%zu%s", strlen(kernel), kernel));
    bool is_its =
        strstr(stub, mangled) || has_unqualified_name(stub, "__wrapper__device_stub_", kernel);
    free(mangled);
    return is_its;
}

// A user's own function may have the kernel's name, so a host stub is recognised by the device stub
// that it calls. The name alone decides only without DWARF, where an inlined device stub has no
// frame.
static bool is_host_stub(const Frame *frame, const Frame *callee, const char *op_name) {
    if (!frame->function) {
        return false;
    }
    char *name = unqualified(frame->function);
    bool is_stub = callee && matches(callee->function, device_stubs)
                       ? is_device_stub_of(callee->function, name)
                       : !frame->file && op_name && has_unqualified_name(op_name, "", name);
    free(name);
    return is_stub;
}

static size_t first_user_frame(const Stack *stack, const char *op_name) {
    size_t first = 0;
    for (size_t i = 0; i < stack->count; i++) {
        if (is_cuda(&stack->items[i])) {
            first = i + 1;
        } else if (!could_be_cuda(&stack->items[i])) {
            break;
        }
    }
    const Frame *callee = first > 0 ? &stack->items[first - 1] : NULL;
    if (first < stack->count && is_host_stub(&stack->items[first], callee, op_name)) {
        first++;
    }
    return first;
}

static bool is_named(const Frame *frame, const char *name) {
    return frame->function && strcmp(frame->function, name) == 0;
}

// Where there is no `main`, the stack is a thread's, a constructor's or a stripped program's.
static size_t end_of_user_frames(const Stack *stack) {
    size_t end = stack->count;
    for (size_t i = stack->count; i-- > 0;) {
        if (is_named(&stack->items[i], "main")) {
            return i + 1;
        }
        if (is_named(&stack->items[i], "__libc_start_main")) {
            end = i;
        }
    }
    while (end > 0 && is_in(&stack->items[end - 1], c_libraries)) {
        end--;
    }
    return end;
}

void trim_stack(Stack *stack, const char *op_name) {
    size_t first = first_user_frame(stack, op_name);
    size_t end = end_of_user_frames(stack);
    if (first >= end) {
        return;
    }
    for (size_t i = 0; i < stack->count; i++) {
        if (i < first || i >= end) {
            frame_free(&stack->items[i]);
        }
    }
    stack->count = end - first;
    memmove(stack->items, stack->items + first, stack->count * sizeof *stack->items);
}
