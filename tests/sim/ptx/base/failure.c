// The interpreter's only setjmp and longjmp.
#include "tests/sim/ptx/base/failure.h"

PtxStatus failure_catch(Failure *failure, void (*work)(void *), void *argument) {
    failure->status = PTX_OK;
    if (setjmp(failure->exit) == 0) {
        work(argument);
    }
    return failure->status;
}

void failure_raise(Failure *failure, PtxStatus status, const char *format, ...) {
    FAILURE_FORMAT(failure->message, format);
    failure->status = status;
    longjmp(failure->exit, 1);
}
