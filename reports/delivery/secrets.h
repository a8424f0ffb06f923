// Keeps secrets on a command line out of reports, which users upload and commit.
#ifndef FIRSTNAN_REPORTS_DELIVERY_SECRETS_H
#define FIRSTNAN_REPORTS_DELIVERY_SECRETS_H

#include "reports/model/report.h"

#define MASK "***"

// Replaces each word of the command that is not plainly harmless by MASK. That depends on which
// files exist, so it is done only once to a report. False, with no command left, if memory runs
// out.
bool secrets_mask(Process *process);

#endif
