#ifndef FIRSTNAN_REPORTS_JSON_WRITE_FINDING_H
#define FIRSTNAN_REPORTS_JSON_WRITE_FINDING_H

#include "reports/json/stream.h"
#include "reports/model/report.h"

// The members `first_bad` and `findings`.
void write_findings(JsonStream *json, const Report *report);

#endif
