#include "tool/inputs.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "reports/json/read.h"
#include "reports/settings.h"
#include "tool/messages.h"

bool load_report(const char *path, Report *report) {
    ReadError error;
    bool loaded = report_load(path, report, &error);
    if (!loaded) {
        print_message("cannot read %s: %s", path, error.message);
    }
    return loaded;
}

bool load_suppressions(const char *path, Suppressions *suppressions) {
    *suppressions = (Suppressions){0};
    ReadError error;
    bool loaded = !path || suppressions_load(path, suppressions, &error);
    if (!loaded) {
        print_message("cannot read the suppressions in %s: %s", path, error.message);
    }
    return loaded;
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

// A pipe has been read by now, and reading it again could wait for ever. The library then goes
// without, which matters only to --stop and to the line that it prints during the run.
bool load_and_share_suppressions(const char *path, Suppressions *suppressions) {
    if (!load_suppressions(path, suppressions)) {
        return false;
    }
    const char *variable = setting_variable(SETTING_SUPPRESSIONS);
    char *absolute = path && is_regular_file(path) ? realpath(path, NULL) : NULL;
    if ((absolute ? setenv(variable, absolute, true) : unsetenv(variable)) != 0) {
        exit_out_of_memory();
    }
    free(absolute);
    return true;
}

void apply_suppressions(const Suppressions *suppressions, Report *report) {
    if (!suppressions_apply(suppressions, report)) {
        exit_out_of_memory();
    }
}
