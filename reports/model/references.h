// Every place where a report refers to one of its operators by index, for code that moves them.
#ifndef FIRSTNAN_REPORTS_MODEL_REFERENCES_H
#define FIRSTNAN_REPORTS_MODEL_REFERENCES_H

#include "reports/model/report.h"

// Gives the index to put in place of `operator_index`.
typedef size_t Renumbering(size_t operator_index, void *data);

void report_renumber_operators(Report *report, Renumbering *renumber, void *data);

#endif
