// Makes one allocation fail, in a program whose allocators are linked with --wrap.
#ifndef FIRSTNAN_TESTS_UNIT_SUPPORT_FAILING_ALLOCATORS_H
#define FIRSTNAN_TESTS_UNIT_SUPPORT_FAILING_ALLOCATORS_H

#include <stdbool.h>

void allocation_fail_after(long successes);

// Whether that allocation was reached. No later one fails.
bool allocation_did_fail(void);

#endif
