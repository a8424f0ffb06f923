// What the hooks say that a routine reads and writes, against what the reference BLAS does with
// the same arguments. It takes them in cuBLAS's order, so the table's own rows drive both.
#include <ctype.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "inject/hooks/libraries/blas/call.h"
#include "tests/unit/libraries/rig.h"

enum {
    MAX_PARAMETERS = 14,
    ELEMENTS = 32, // in each array
    TRIALS = 40
};

typedef int BlasFunction(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                         uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

// One parameter's value, in the form that Fortran takes a pointer to.
typedef union {
    int integer;
    char letter;
    float floats[2 * ELEMENTS];
    double doubles[2 * ELEMENTS];
} Slot;

typedef struct {
    const Routine *routine;
    BlasFunction *reference;
    bool is_double;
    size_t parts;
    bool has_zero; // among its sizes and factors, or has a unit diagonal: it may change nothing
    Slot slots[MAX_PARAMETERS], fresh[MAX_PARAMETERS];
    bool is_read[MAX_PARAMETERS][ELEMENTS], is_written[MAX_PARAMETERS][ELEMENTS];
} Trial;

static unsigned seed = 1;

static int pick(int count) {
    return rand_r(&seed) % count;
}

static void call_with(BlasFunction *function, const uint64_t *w) {
    function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12],
             w[13]);
}

static bool is_named(const Trial *trial, const char *part) {
    return strstr(trial->routine->hook.name, part);
}

static bool is_operand(const Trial *trial, size_t i) {
    const Form *form = trial->routine->form;
    return i < form->count && (form->parameters[i].role & ~BLAS_OF_REALS) == BLAS_ARRAY;
}

static double get(const Trial *trial, const Slot *slot, size_t element) {
    size_t at = element * trial->parts;
    return trial->is_double ? slot->doubles[at] : slot->floats[at];
}

static void set(const Trial *trial, Slot *slot, size_t element, double value) {
    for (size_t at = element * trial->parts; at < (element + 1) * trial->parts; at++) {
        trial->is_double ? (slot->doubles[at] = value) : (slot->floats[at] = (float)value);
        value /= 3; // or the real part of a product would be 0
    }
}

static int choose_size(Trial *trial, const char *name) {
    if (strncmp(name, "ld", 2) == 0) {
        return 5 + pick(3);
    }
    if (strncmp(name, "inc", 3) == 0) {
        return (1 + pick(3)) * (pick(3) ? 1 : -1);
    }
    int size = name[0] == 'k' && name[1] ? pick(3) : pick(5);
    trial->has_zero |= size == 0 && !name[1];
    return size;
}

// Fills the slot for Fortran, and gives the argument for cuBLAS.
static uint64_t choose(Trial *trial, const Parameter *parameter, Slot *slot) {
    int choice = pick(2);
    switch (parameter->role) {
    case BLAS_SIZE:
        slot->integer = choose_size(trial, parameter->name);
        return trial->routine->variant & BLAS_WIDE ? (uint64_t)slot->integer
                                                   : 0xabcd00000000 | (uint32_t)slot->integer;
    case BLAS_OPERATION:
        choice *= is_named(trial, "her") ? CUBLAS_OP_C : CUBLAS_OP_T;
        slot->letter = "NTC"[choice];
        return choice;
    case BLAS_FILL:
        slot->letter = "LU"[choice];
        return choice;
    case BLAS_SIDE:
        slot->letter = "LR"[choice];
        return choice;
    case BLAS_DIAGONAL:
        slot->letter = "NU"[choice];
        trial->has_zero |= choice;
        return choice;
    default:
        for (size_t element = 0; element < ELEMENTS; element++) {
            set(trial, slot, element, 1.1 + pick(1 << 20) / 1e6);
        }
        if ((parameter->role & BLAS_SCALAR) && parameter->name[1] && pick(4) == 0) {
            set(trial, slot, 0, 0);
            trial->has_zero = true;
        }
        return (uintptr_t)slot;
    }
}

static void mark(Trial *trial, const Tensor *tensor, bool marks[MAX_PARAMETERS][ELEMENTS]) {
    size_t offset = tensor->address - (uintptr_t)trial->slots;
    size_t first = offset % sizeof(Slot) / format_element_bytes(tensor->format);
    for (int64_t column = 0; column < (int64_t)tensor->columns; column++) {
        for (int64_t row = 0; row < (int64_t)tensor->rows; row++) {
            if (!tensor->is_banded ||
                (row - column <= tensor->below && column - row <= tensor->above)) {
                marks[offset / sizeof(Slot)][first + row + column * tensor->leading] = true;
            }
        }
    }
}

static void ask_the_hook(Trial *trial) {
    const Form *form = trial->routine->form;
    uint64_t words[MAX_PARAMETERS] = {0};
    for (size_t i = 1; i < form->count; i++) {
        words[i] = choose(trial, &form->parameters[i], &trial->slots[i]);
    }
    memcpy(trial->fresh, trial->slots, sizeof trial->slots);
    rig.pointer_mode = is_named(trial, "rotg");
    call_with((BlasFunction *)trial->routine->hook.wrappers[pick(HOOK_WRAPPERS)], words);
    for (size_t i = 0; i < rig.op.input_count; i++) {
        mark(trial, &rig.op.inputs[i], trial->is_read);
    }
    for (size_t i = 0; i < rig.op.output_count; i++) {
        mark(trial, &rig.op.outputs[i], trial->is_written);
    }
}

#define FOR_EACH_ELEMENT(trial, i, element)                                                        \
    for (size_t i = 0; (i) < MAX_PARAMETERS; (i)++) /* NOLINT(bugprone-macro-parentheses) */       \
        for (size_t element = 0; is_operand(trial, i) && (element) < ELEMENTS; /* NOLINT */        \
             (element)++)

static void run_reference(Trial *trial) {
    uint64_t words[MAX_PARAMETERS] = {0};
    for (size_t i = 1; i < MAX_PARAMETERS; i++) {
        words[i - 1] = i < trial->routine->form->count ? (uintptr_t)&trial->slots[i] : 1;
    }
    call_with(trial->reference, words);
}

static void restore(Trial *trial) {
    memcpy(trial->slots, trial->fresh, sizeof trial->slots);
}

static bool gives_nan(Trial *trial) {
    run_reference(trial);
    bool found = false;
    FOR_EACH_ELEMENT(trial, i, element) {
        found |= trial->is_written[i][element] && isnan(get(trial, &trial->slots[i], element));
    }
    restore(trial);
    return found;
}

static bool outputs_are_what_changes(Trial *trial) {
    run_reference(trial);
    bool agree = true;
    FOR_EACH_ELEMENT(trial, i, element) {
        bool changed =
            get(trial, &trial->slots[i], element) != get(trial, &trial->fresh[i], element);
        agree &= changed == trial->is_written[i][element] || (!changed && trial->has_zero);
    }
    restore(trial);
    return agree;
}

static bool reads_nothing_but_inputs(Trial *trial) {
    FOR_EACH_ELEMENT(trial, i, element) {
        if (!trial->is_read[i][element] && !rig.op.has_unseen_inputs) {
            set(trial, &trial->slots[i], element, NAN);
        }
    }
    return !gives_nan(trial);
}

// A band can end before x does.
static bool reads_every_input(Trial *trial) {
    bool all = true;
    FOR_EACH_ELEMENT(trial, i, element) {
        bool may_end =
            is_named(trial, "gbmv") && trial->routine->form->parameters[i].name[0] == 'x';
        if (trial->is_read[i][element] && rig.op.output_count > 0 && !may_end) {
            set(trial, &trial->slots[i], element, NAN);
            all &= gives_nan(trial);
        }
    }
    return all;
}

static void try_routine(const Routine *routine, BlasFunction *reference) {
    unsigned letter = routine->variant & ~BLAS_WIDE;
    for (int number = 0; number < TRIALS; number++) {
        Trial trial = {.routine = routine,
                       .reference = reference,
                       .is_double = letter == BLAS_D || letter == BLAS_Z,
                       .parts = letter == BLAS_C || letter == BLAS_Z ? 2 : 1};
        ask_the_hook(&trial);
        const char *fault = !outputs_are_what_changes(&trial)   ? "writes other elements"
                            : !reads_nothing_but_inputs(&trial) ? "reads more"
                            : !reads_every_input(&trial)        ? "reads less"
                                                                : NULL;
        if (fault) {
            cr_expect_fail("%s %s than described, in trial %d", routine->hook.name, fault, number);
            return;
        }
    }
}

// Fortran returns results, multiplies by a triangle in place, and knows nothing of the extensions.
static BlasFunction *find_reference(void *blas, const Routine *routine) {
    char name[64];
    size_t length = 0;
    for (const char *from = routine->hook.name + strlen("cublas"); *from && *from != '_'; from++) {
        name[length++] = (char)tolower(*from);
    }
    memcpy(name + length, "_", 2);
    BlasFunction *reference = (BlasFunction *)dlsym(blas, name);
    if (!reference) {
        return NULL; // cublasCreate's hook ends here too, since it is not a routine and has no form
    }
    bool differs = strstr(name, "trmm") || strstr(name, "rotm");
    for (size_t i = 0; i < routine->form->count; i++) {
        differs |= routine->form->parameters[i].role & BLAS_RESULT;
    }
    return differs ? NULL : reference;
}

Test(blas, operands_are_exactly_those_of_the_reference) {
    void *blas = dlopen("/usr/lib/x86_64-linux-gnu/blas/libblas.so.3", RTLD_NOW);
    if (!blas) {
        cr_skip_test("needs the reference BLAS");
    }
    int tried = 0;
    FOR_EACH_HOOK (hook) {
        const Routine *routine = (const Routine *)*hook;
        BlasFunction *reference =
            (*hook)->library == &cublas_library ? find_reference(blas, routine) : NULL;
        if (reference) {
            try_routine(routine, reference);
            tried++;
        }
    }
    cr_assert_geq(tried, 232, "%d routines were tried", tried);
}
