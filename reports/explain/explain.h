// Puts a finding into sentences, from the report alone. clues.c picks out what is notable in the
// evidence. From those clues, explain.c writes the explanation, which states only evidence, and
// suggest.c writes the suggestion, which holds every guess. phrases.c has the wording that they
// share with the renderings.
//
// Names appear with their own bytes, so a rendering must escape the whole text.
#ifndef FIRSTNAN_REPORTS_EXPLAIN_EXPLAIN_H
#define FIRSTNAN_REPORTS_EXPLAIN_EXPLAIN_H

#include "base/text.h"
#include "reports/model/report.h"

// Each is to be freed, and is NULL if memory runs out.
char *finding_explanation(const Report *report, const Finding *finding);
char *finding_suggestion(const Report *report, const Finding *finding); // one next experiment

// The explanation's parts. The trend adds nothing if no earlier call was recorded.
void explain_cause(Text *text, const Report *report, const Finding *finding);
void explain_trend(Text *text, const Report *report, const Finding *finding);
void explain_fate(Text *text, const Report *report, const Finding *finding);

#endif
