// The settings' values and variables, and the escapes in the report's path.
#include "settings/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "reports/delivery/output_path.h"
#include "tests/unit/support/scratch.h"

static void start_without_variables(void) {
    for (Setting setting = 0; setting < SETTING_COUNT; setting++) {
        unsetenv(setting_variable(setting));
    }
}

TestSuite(settings, .init = start_without_variables);

Test(settings, have_defaults_that_empty_variables_keep) {
    setenv("FIRSTNAN_OUTPUT", "", true);
    Settings settings;
    cr_assert(settings_from_environment(&settings, NULL, 0));
    assert_equal(settings.output, "firstnan.json");
    cr_assert(settings.method == CHOICE_AUTO && settings.min_coverage == 100 && !settings.parts);
}

Test(settings, a_wrong_variable_is_named_and_the_others_still_count) {
    setenv("FIRSTNAN_OUTPUT", "out.json", true);
    setenv("FIRSTNAN_METHOD", "probe", true);
    setenv("FIRSTNAN_MIN_COVERAGE", "12.5", true);
    setenv("FIRSTNAN_PARTS", "/parts", true);
    Settings settings;
    char error[100];
    cr_assert_not(settings_from_environment(&settings, error, sizeof error));
    assert_equal(error, "FIRSTNAN_METHOD must be auto or scan, not 'probe'");
    assert_equal(settings.output, "out.json");
    assert_equal(settings.parts, "/parts");
    cr_assert(settings.method == CHOICE_AUTO && settings.min_coverage == 12.5);
}

Test(settings, a_wrong_value_changes_nothing) {
    Settings settings = settings_default();
    cr_assert_null(settings_parse(&settings, SETTING_METHOD, "scan"));
    cr_assert_null(settings_parse(&settings, SETTING_MIN_COVERAGE, "0"));
    const char *wrong[] = {"", ".", "-1", "100.01", "nan", "inf", "0x10", "1.2.3", "9,5", " 5"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cr_assert(settings_parse(&settings, SETTING_MIN_COVERAGE, wrong[i]), "'%s'", wrong[i]);
        cr_assert(settings_parse(&settings, SETTING_METHOD, wrong[i]), "'%s'", wrong[i]);
    }
    cr_assert(settings.method == CHOICE_SCAN && settings.min_coverage == 0);
}

Test(settings, steps_are_a_range_from_one) {
    const struct {
        const char *text;
        StepRange steps;
    } right[] = {
        {"5:9", {5, 9}}, {"5:", {5, UINT64_MAX}}, {":9", {1, 9}}, {"7", {7, 7}}, {"3:3", {3, 3}}};
    Settings settings = settings_default();
    for (size_t i = 0; i < sizeof right / sizeof *right; i++) {
        cr_assert_null(settings_parse(&settings, SETTING_STEPS, right[i].text));
        cr_assert_arr_eq(&settings.steps, &right[i].steps, sizeof(StepRange), "%s", right[i].text);
    }
    const char *wrong[] = {"0:5",
                           "9:5",
                           "5-9",
                           "-1:",
                           "1:2:3",
                           "a",
                           " 5",
                           "5: ",
                           "1.5",
                           ":0",
                           "1:99999999999999999999"};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
        cr_assert(settings_parse(&settings, SETTING_STEPS, wrong[i]), "'%s'", wrong[i]);
    }
    cr_assert(settings.steps.first == 3 && settings.steps.last == 3);
}

static const char *expanded(const char *pattern) {
    const char *error = NULL;
    const char *path = output_path_expand(pattern, &error);
    cr_assert_neq(path == NULL, error == NULL);
    return path ? path : error;
}

Test(output_path, expands_each_escape_once) {
    char host[256];
    gethostname(host, sizeof host);
    setenv("JOB", "7%p", true);
    assert_equal(expanded("/%p-%h-%q{JOB}-%%p"), text_format("/%d-%s-7%%p-%%p", getpid(), host));
}

Test(output_path, is_absolute) {
    cr_assert_eq(chdir("/usr"), 0);
    assert_equal(expanded("a/b.json"), "/usr/a/b.json");
    setenv("FOLDER", "/var", true);
    assert_equal(expanded("%q{FOLDER}/b.json"), "/var/b.json");
    cr_assert_eq(chdir("/"), 0);
    assert_equal(expanded("b.json"), "/b.json");
}

Test(output_path, refuses_what_it_cannot_expand) {
    unsetenv("UNSET");
    setenv("EMPTY", "", true);
    assert_contains(expanded("%q{UNSET}"), "not set");
    assert_contains(expanded("%q{EMPTY}"), "empty");
    assert_contains(expanded("a%z"), "the only escapes");
    assert_contains(expanded("a%"), "the only escapes");
    const char *unbraced[] = {"%q", "%q{", "%q{}", "%q{EMPTY", "%qEMPTY}"};
    for (size_t i = 0; i < sizeof unbraced / sizeof *unbraced; i++) {
        assert_contains(expanded(unbraced[i]), "in braces");
    }
}
