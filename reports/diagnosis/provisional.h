// A bad call may be known of before its result can be judged. It stands in the report meanwhile, in
// case the program is killed first.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_PROVISIONAL_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_PROVISIONAL_H

#include "reports/diagnosis/evidence.h"

// Only the first is kept. False when memory runs out.
bool provisional_add(Episodes *episodes, const Scene *scene);

// If this is the result that it stood in for.
void provisional_withdraw(Episodes *episodes, const CallResult *result);

#endif
