// A report cut down to its findings and failed calls, and the operators that those name. Its cost
// does not depend on how many operators the program has.
#ifndef FIRSTNAN_REPORTS_JSON_EXCERPT_H
#define FIRSTNAN_REPORTS_JSON_EXCERPT_H

#include "reports/model/report.h"

// Returns the excerpt's JSON, to be freed, or NULL when memory runs out. The excerpt is marked as
// unfinished, and has `problem` added to its problems. `report` is changed during the call, and
// then restored.
char *excerpt_to_json(Report *report, const char *problem);

#endif
