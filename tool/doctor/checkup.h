// What `firstnan doctor` and its CUDA program, firstnan-checkup, agree on.
//
// `firstnan-checkup describe` prints lines of a label, a tab and a fact. Each of its other tasks
// makes one call three times, and one of the three gives a NaN. checkup/main.c lists the tasks.
#ifndef FIRSTNAN_TOOL_DOCTOR_CHECKUP_H
#define FIRSTNAN_TOOL_DOCTOR_CHECKUP_H

#define CHECKUP_PROGRAM "firstnan-checkup"
#define CHECKUP_KERNEL "checkup_divide"
#define CHECKUP_GEMM "cublasSgemm"

enum {
    CHECKUP_BAD_CALL = 2,
    CHECKUP_BAD_INDEX = 37,
    CHECKUP_SECONDS = 300 // then it ends by SIGALRM; a driver may take minutes to compile cuBLAS
};

// The program's exit statuses. Unless it is CHECKUP_DONE, the last line of output says why.
enum {
    CHECKUP_DONE = 0,
    CHECKUP_FAILED = 1,
    CHECKUP_WRONG_RESULT = 2,
    CHECKUP_LACKS = 3 // a driver, a device or a library
};

#endif
