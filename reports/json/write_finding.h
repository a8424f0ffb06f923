#ifndef FIRSTNAN_REPORTS_JSON_WRITE_FINDING_H
#define FIRSTNAN_REPORTS_JSON_WRITE_FINDING_H

#include "reports/json/stream.h"
#include "reports/report.h"

void write_finding(JsonStream *json, const char *key, const Report *report, const Finding *finding);

#endif
