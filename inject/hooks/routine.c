// By the x86-64 calling convention, the first six integers and pointers travel in registers and
// the rest on the stack, a word each. Floats have registers of their own. A callee ignores any
// arguments beyond its own, so one call can forward those of every routine.
#include "inject/hooks/routine.h"

#include "inject/observe/host_results.h"

enum {
    REGISTER_WORDS = 6
};

typedef struct {
    uint64_t words[REGISTER_WORDS];
    double reals[ROUTINE_MAX_REALS];
} Registers;

typedef struct {
    uint64_t words[ROUTINE_MAX_PARAMETERS - REGISTER_WORDS];
} StackWords;

typedef int AnyRoutine(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double, double,
                       StackWords);

_Static_assert(sizeof(Registers) == 64 && HOOK_WRAPPERS == 4, "the assembly counts on both");

static StackWords gather(const Form *form, const Registers *registers, const uint64_t *stack,
                         Argument *arguments) {
    StackWords copy = {0};
    size_t words = 0, reals = 0;
    for (size_t i = 0; i < form->count; i++) {
        if (form->parameters[i].is_real) {
            arguments[i].real = registers->reals[reals++];
        } else if (words < REGISTER_WORDS) {
            arguments[i].word = registers->words[words++];
        } else {
            size_t place = words++ - REGISTER_WORDS;
            arguments[i].word = copy.words[place] = stack[place];
        }
    }
    return copy;
}

static int forward(const Call *call, const Registers *registers, StackWords rest) {
    const uint64_t *words = registers->words;
    return ((AnyRoutine *)call->target)(words[0], words[1], words[2], words[3], words[4], words[5],
                                        registers->reals[0], registers->reals[1], rest);
}

static void describe(Op *op, const Call *call, const Routine *routine, const Argument *arguments) {
    op_init(op, call->hook->name);
    routine->form->family->describe(op, call, routine, arguments);
}

// Inlined, its Op would be on the stack of every call.
__attribute__((noinline)) static void preview(const Call *call, const Routine *routine,
                                              const Argument *arguments, CUstream stream) {
    Op op;
    describe(&op, call, routine, arguments);
    observe_op_preview(&op, stream);
}

static void before(const Call *call, const Routine *routine, const Argument *arguments,
                   CUstream stream, bool waits) {
    (waits ? observe_mark : observe_queueing)(stream);
    if (!waits && observe_previews(call->hook->name)) {
        preview(call, routine, arguments, stream);
    }
}

static void after(const Call *call, const Routine *routine, const Argument *arguments,
                  CUstream stream, bool waited) {
    const Family *family = routine->form->family;
    bool has_key = family->identify && stream && !waited;
    OpKey key;
    if (has_key) {
        op_key_init(&key, routine);
        family->identify(&key, call, routine, arguments);
        if (observe_repeat(&key, RETURN_SLOT, stream)) {
            return;
        }
    }
    Op op;
    describe(&op, call, routine, arguments);
    op.return_slot = RETURN_SLOT;
    if (stream && waited) {
        observe_host_result(&op, stream);
    } else if (stream) {
        observe_keyed_op(&op, has_key ? &key : NULL, stream);
    } else if (op_may_write_floats(&op)) {
        observe_unchecked(op.name, "its library did not give the handle's stream",
                          CU_STREAM_LEGACY);
    }
}

static int run_observed(const Call *call, const Routine *routine, const Argument *arguments,
                        const Registers *registers, StackWords rest) {
    const Family *family = routine->form->family;
    CUstream stream = family->stream_of(call, routine, arguments);
    bool waits = family->returns_to_host && family->returns_to_host(call, routine, arguments);
    if (stream) {
        before(call, routine, arguments, stream, waits);
    }
    int status = forward(call, registers, rest);
    if (status == 0) {
        after(call, routine, arguments, stream, waits);
    }
    return status;
}

__attribute__((used)) int firstnan_run_routine(Routine *routine, int wrapper,
                                               const Registers *registers, const uint64_t *stack) {
    Call call;
    if (!hook_enter(&call, &routine->hook, wrapper)) {
        return routine->hook.library->missing_status;
    }
    Argument arguments[ROUTINE_MAX_PARAMETERS];
    StackWords rest = gather(routine->form, registers, stack, arguments);
    int status = call.is_observed && call.is_outermost
                     ? run_observed(&call, routine, arguments, registers, rest)
                     : forward(&call, registers, rest);
    hook_leave(&call, status);
    return status;
}

// A stub jumps here with its Routine in r10 and its wrapper's number in r11.
__asm__(".pushsection .text\n"
        ".globl firstnan_routine_entry\n"
        ".hidden firstnan_routine_entry\n"
        ".type firstnan_routine_entry, @function\n"
        "firstnan_routine_entry:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    sub $16, %rsp\n"
        "    movsd %xmm1, 8(%rsp)\n"
        "    movsd %xmm0, (%rsp)\n"
        "    .irp register, r9, r8, rcx, rdx, rsi, rdi\n"
        "        push %\\register\n"
        "    .endr\n"
        "    mov %r10, %rdi\n"
        "    mov %r11d, %esi\n"
        "    mov %rsp, %rdx\n"
        "    lea 16(%rbp), %rcx\n"
        "    call firstnan_run_routine\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size firstnan_routine_entry, . - firstnan_routine_entry\n"
        ".popsection\n");
