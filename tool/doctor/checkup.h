// What `firstnan doctor` and its CUDA program, firstnan-checkup, agree on.
//
//   firstnan-checkup describe   prints lines of a label, a tab and a fact
//   firstnan-checkup kernel     calls a kernel three times, and one call divides 0 by 0
//   firstnan-checkup gemm       calls cuBLAS three times, and one call is given a NaN
#ifndef FIRSTNAN_TOOL_DOCTOR_CHECKUP_H
#define FIRSTNAN_TOOL_DOCTOR_CHECKUP_H

#define CHECKUP_PROGRAM "firstnan-checkup"
#define CHECKUP_KERNEL "checkup_divide"
#define CHECKUP_GEMM "cublasSgemm"

enum {
    CHECKUP_BAD_CALL = 2,
    CHECKUP_BAD_INDEX = 37
};

// Its exit statuses. Before any but the first, its last line says why.
enum {
    CHECKUP_DONE = 0,
    CHECKUP_FAILED = 1,
    CHECKUP_LACKS = 3 // a driver, a device or a library
};

#endif
