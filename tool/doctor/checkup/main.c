// The doctor's CUDA program. It needs no CUDA library to start, so it can say what is missing on
// any machine. It knows nothing of the preload that may be watching it.
#include "tool/doctor/checkup/tasks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *name;
    void (*plant)(bool is_captured);
    bool is_captured;
} tasks[] = {
    {"kernel", plant_in_module, false},
    {"library", plant_in_library, false},
    {"library-graph", plant_in_library, true},
    {"gemm", plant_in_gemm, false},
    {"gemm-graph", plant_in_gemm, true},
    {"runtime", plant_through_runtime, false},
    {"runtime-graph", plant_through_runtime, true},
};

void give_up(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    exit(status);
}

static bool is_planted(int call, int index) {
    return call == CHECKUP_BAD_CALL && index == CHECKUP_BAD_INDEX;
}

void make_inputs(float values[INPUTS], int call, float planted) {
    for (int i = 0; i < INPUTS; i++) {
        values[i] = is_planted(call, i) ? planted : 1;
    }
}

void check_results(const float values[ELEMENTS], int call) {
    for (int i = 0; i < ELEMENTS; i++) {
        if (is_planted(call, i) ? !isnan(values[i]) : values[i] != 1) {
            give_up(CHECKUP_WRONG_RESULT, "call %d gave a wrong result, %g, at index %d", call,
                    values[i], i);
        }
    }
}

int main(int argc, char **argv) {
    alarm(CHECKUP_SECONDS);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const char *name = argc == 2 ? argv[1] : "";
    if (strcmp(name, "describe") == 0) {
        describe();
        return CHECKUP_DONE;
    }
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        if (strcmp(name, tasks[i].name) == 0) {
            tasks[i].plant(tasks[i].is_captured);
            return CHECKUP_DONE;
        }
    }
    give_up(CHECKUP_FAILED, "this program is a part of 'firstnan doctor'");
}
