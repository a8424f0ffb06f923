// The outputs that came closer to their format's limit than in the baseline.
#ifndef FIRSTNAN_REPORTS_GATE_HEADROOM_H
#define FIRSTNAN_REPORTS_GATE_HEADROOM_H

#include "reports/gate/pairing.h"
#include "reports/gate/remarks.h"

// One remark for each output of a use that lost more than `tolerance` bits, the greatest loss
// first.
void remark_on_headroom(Remarks *remarks, const Pairing *pairing, double tolerance);

#endif
