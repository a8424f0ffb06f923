#ifndef FIRSTNAN_REPORTS_JSON_READ_OPERATOR_H
#define FIRSTNAN_REPORTS_JSON_READ_OPERATOR_H

#include "reports/json/node.h"
#include "reports/model/report.h"

void read_operator(const JsonNode *node, Operator *op);

#endif
