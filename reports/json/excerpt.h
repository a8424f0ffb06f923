// A report cut down to its findings and failed calls, and the operators that those name. Its cost
// does not depend on how many operators the program has.
#ifndef FIRSTNAN_REPORTS_JSON_EXCERPT_H
#define FIRSTNAN_REPORTS_JSON_EXCERPT_H

#include "reports/model/report.h"

// The excerpt's JSON, to be freed, or NULL when memory runs out. It is unfinished, and gives
// `problem` as one more. `report` is changed meanwhile, and then put back as it was.
char *excerpt_to_json(Report *report, const char *problem);

#endif
