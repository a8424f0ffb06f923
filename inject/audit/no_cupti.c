// Takes the place of cupti.c when the toolkit has no CUPTI.
#include "inject/audit/witness.h"

const char *witness_attach(void) {
    return "firstnan was built without CUPTI's headers";
}

const char *witness_flush(void) {
    return witness_attach();
}
