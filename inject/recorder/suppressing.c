#include "inject/recorder/suppressing.h"

#include "reports/suppress/suppressions.h"

static Suppressions suppressions;

bool suppressing_open(const Settings *settings, ReadError *error) {
    ReadError cause;
    // The command has its own copy, so a file that has gone since loses nothing.
    return !settings->suppressions ||
           suppressions_load(settings->suppressions, &suppressions, &cause) || settings->parts ||
           read_error(error, "cannot read the suppressions in %s: %s", settings->suppressions,
                      cause.message);
}

bool suppressing_may_accept(const Report *report, const Finding *finding) {
    return suppressions_may_match(&suppressions, report, finding);
}

bool suppressing_apply(Report *report) {
    if (suppressions.count == 0) {
        return true;
    }
    suppressions_lift(report); // a fate may have changed since
    return suppressions_apply(&suppressions, report);
}
