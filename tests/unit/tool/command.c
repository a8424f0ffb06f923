// The command is copied, since it looks for its library beside where it really is.
#include "tests/unit/tool/command.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "reports/json/read.h"
#include "reports/json/write.h"
#include "settings/settings.h"
#include "tests/schema/keep.h"
#include "tests/unit/reports/samples.h"

const char *built(const char *name) {
    char *folder = realpath("/proc/self/exe", NULL);
    *strrchr(folder, '/') = '\0';
    const char *path = text_format("%s/%s", folder, name);
    free(folder);
    return path;
}

void save(Report report, const char *path) {
    cr_assert(report_save(&report, path));
    report_free(&report);
}

Report load(const char *path) {
    Report report;
    ReadError error;
    cr_assert(report_load(path, &report, &error), "%s: %s", path, error.message);
    keep_for_schema(path);
    return report;
}

const char *unwrapped(const char *text) {
    static const char wrap[] = "\n             ";
    Text joined = {0};
    for (const char *end; (end = strstr(text, wrap)); text = end + strlen(wrap)) {
        text_printf(&joined, "%.*s ", (int)(end - text), text);
    }
    text_add(&joined, text);
    return text_finish(&joined);
}

void assert_status(Outcome outcome, int status) {
    cr_assert_eq(outcome.status, status, "expected status %d, but got %d (signal %d) after\n%s",
                 status, outcome.status, outcome.signal, outcome.err);
}

void command_set_up(void) {
    scratch_enter();
    file_replace("leave", "#!/bin/sh\nfor name; do cp \"$name.json\" \"$FIRSTNAN_PARTS\"; done\n");
    assert_status(shell("chmod +x leave && mkdir -p ../tmp ../prefix/bin ../prefix/lib && "
                        "cp '%s' ../prefix/bin && cp '%s' ../prefix/lib/libfirstnan.so",
                        built("../../../tool/firstnan"), built("libempty.so")),
                  0);
    save(clean_report(), "clean.json");
    save(bad_report(), "bad.json");
    Report half = clean_report();
    add_operator(&half, "opaque", 10, 0);
    save(half, "half.json");

    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        unsetenv(setting_variable(setting));
    }
    unsetenv("LD_PRELOAD");
    char *root = realpath("..", NULL);
    setenv("TMPDIR", text_format("%s/tmp", root), true);
    setenv("PATH", text_format("%s/prefix/bin:%s", root, getenv("PATH")), true);
    free(root);
}

void assert_no_litter(void) {
    assert_equal(shell("ls -A \"$TMPDIR\"; find . -name '.firstnan*'").out, "");
}
