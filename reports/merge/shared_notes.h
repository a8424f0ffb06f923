// Folds the notes that several ranks share. Ranks run the same code, so most notes repeat.
#ifndef FIRSTNAN_REPORTS_MERGE_SHARED_NOTES_H
#define FIRSTNAN_REPORTS_MERGE_SHARED_NOTES_H

#include "reports/model/report.h"

// Keeps the earliest of each set of like notes, and lists the others in its `shared_with`. Returns
// false when memory runs out, which leaves a valid report that may lack some of them.
bool shared_notes_fold(Report *report);

#endif
