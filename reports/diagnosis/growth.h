// Early warning: finds the outputs whose magnitude grows by a steady factor.
#ifndef FIRSTNAN_REPORTS_DIAGNOSIS_GROWTH_H
#define FIRSTNAN_REPORTS_DIAGNOSIS_GROWTH_H

#include "reports/model/report.h"

// Replaces the report's warnings. Returns false when memory runs out.
bool growth_warn(Report *report);

#endif
