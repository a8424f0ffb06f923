// Keeps secrets on a command line out of reports, which users upload and commit.
#ifndef FIRSTNAN_REPORTS_DELIVERY_SECRETS_H
#define FIRSTNAN_REPORTS_DELIVERY_SECRETS_H

#include "reports/model/report.h"

#define MASK "***"

// Replaces each word of the command that is not plainly harmless by MASK. The result depends on
// which files exist, so a report is masked only once. If memory runs out, it removes the command
// and returns false.
bool secrets_mask(Process *process);

#endif
