// What got worse or better since a baseline.
#ifndef FIRSTNAN_REPORTS_GATE_CHANGES_H
#define FIRSTNAN_REPORTS_GATE_CHANGES_H

#include "reports/gate/gate.h"
#include "reports/gate/remarks.h"

void remark_on_changes(Remarks *remarks, const Report *report, const GateRules *rules);

#endif
