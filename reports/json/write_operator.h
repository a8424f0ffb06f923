#ifndef FIRSTNAN_REPORTS_JSON_WRITE_OPERATOR_H
#define FIRSTNAN_REPORTS_JSON_WRITE_OPERATOR_H

#include "reports/json/stream.h"
#include "reports/model/report.h"

void write_operator(JsonStream *json, const Operator *op, size_t index);

#endif
