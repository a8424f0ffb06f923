// What each kernel of the corpus does with its buffers, as its source says.
#ifndef FIRSTNAN_TESTS_UNIT_TWINS_CASES_H
#define FIRSTNAN_TESTS_UNIT_TWINS_CASES_H

#include "inject/ptx/twin.h"

enum {
    CASE_MAX_BUFFERS = 4
};

typedef enum {
    USE_READ = 1,
    USE_WRITTEN = 2,
    USE_ADDED_TO = 4,
    USE_INTEGERS = 8
} BufferUse;

typedef enum {
    PASSED_ALONE,
    PASSED_IN_STRUCT, // the first parameter
    PASSED_IN_TABLE,
    PASSED_AS_VARIABLE
} Passing;

typedef struct {
    unsigned use; // 0 past the last buffer
    FloatFormat format;
    Passing passing;
    const char *variable;
} BufferPlan;

typedef struct {
    const char *name;
    const char *site; // a part of each source line that stores floats
    BufferPlan buffers[CASE_MAX_BUFFERS];
    bool is_atomic;
} Case;

// The last case has no name.
extern const Case cases[];

#endif
