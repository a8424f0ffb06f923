// What got worse or better since a baseline.
#ifndef FIRSTNAN_REPORTS_GATE_CHANGES_H
#define FIRSTNAN_REPORTS_GATE_CHANGES_H

#include "reports/gate/gate.h"
#include "reports/gate/remarks.h"

// False if the baseline is not of the same program, and nothing could be compared.
bool remark_on_changes(Remarks *remarks, const Report *report, const GateRules *rules);

#endif
