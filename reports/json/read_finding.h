#ifndef FIRSTNAN_REPORTS_JSON_READ_FINDING_H
#define FIRSTNAN_REPORTS_JSON_READ_FINDING_H

#include "reports/json/node.h"
#include "reports/model/report.h"

void read_finding(const JsonNode *node, Finding *finding);

#endif
