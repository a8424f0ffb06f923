// Takes the place of cupti.c when the toolkit has no CUPTI.
#include "inject/audit/cupti.h"

const char *cupti_attach(void) {
    return "firstnan was built without CUPTI's headers";
}

const char *cupti_flush(void) {
    return cupti_attach();
}
