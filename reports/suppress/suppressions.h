// Suppressions are the findings that the user accepts, one to a line and each with a reason.
// docs/reference/suppressions.md gives the syntax:
//
//   VALUE:OP [cause=...] [fate=...] [output=...] [caller=...] [nth=N]  # reason
//
// syntax.c reads and writes those lines, with pasted_names.c for names that were copied from
// elsewhere. suppressions.c matches them against a report's findings. downstream.c deals with the
// ops and ranks that a suppressed value reached, and unused.c says why an entry matched nothing.
#ifndef FIRSTNAN_REPORTS_SUPPRESS_SUPPRESSIONS_H
#define FIRSTNAN_REPORTS_SUPPRESS_SUPPRESSIONS_H

#include "base/text_file.h"
#include "reports/model/identity.h"

enum {
    SUPPRESSIONS_MAX_MEBIBYTES = 1
};

typedef enum {
    FIELD_VALUE,
    FIELD_OP,
    FIELD_CAUSE,
    FIELD_FATE,
    FIELD_OUTPUT,
    FIELD_CALLER,
    FIELD_NTH,
    FIELD_COUNT
} SuppressionField;

typedef struct {
    char *entry;                   // as written, without its reason
    char *patterns[FIELD_COUNT];   // for fnmatch; NULL where anything matches
    char *bare_names[FIELD_COUNT]; // a second pattern, where one has quotes or the like around it
    char *reason;
} Suppression;

typedef LIST(Suppression) Suppressions;

// The summary's word for a computed value that outgrew its format.
#define OVERFLOW_CAUSE "overflow"

// The name of the field in an entry.
const char *suppression_key(SuppressionField field);

// Reads one entry without its reason. The result must be freed either way.
bool suppression_parse(const char *entry, Suppression *suppression, ReadError *error);
void suppression_free(Suppression *suppression);

// On failure the list is left empty.
bool suppressions_parse(const char *text, Suppressions *suppressions, ReadError *error);
bool suppressions_load(const char *path, Suppressions *suppressions, ReadError *error);
void suppressions_free(Suppressions *suppressions);

// Gives each finding that matches its reason, and adds the entries that match none to the
// report's `unused_suppressions`. Returns false when memory runs out.
bool suppressions_apply(const Suppressions *suppressions, Report *report);

// Whether that part of the entry allows `text`.
bool suppression_field_matches(const Suppression *suppression, SuppressionField field,
                               const char *text);

// The first part of the entry that the finding does not match, or FIELD_COUNT.
SuppressionField suppression_mismatch(const Suppression *suppression, const Report *report,
                                      const Identity *identities, const Finding *finding);

// Undoes `suppressions_apply`.
void suppressions_lift(Report *report);

// Whether an entry may yet match, once the finding's fate and its caller are known.
bool suppressions_may_match(const Suppressions *suppressions, const Report *report,
                            const Finding *finding);

// These return the line that accepts this finding and no other operator's, to be freed, or NULL
// when memory runs out. For many findings, make the identities once and use the second.
char *suppression_for(const Report *report, const Finding *finding);
char *suppression_line(const Report *report, const Identity *identities, const Finding *finding);

#endif
