// Looks into a finished run. Every failure shows the command and its standard error.
#include "tests/e2e/harness.h"

#include <stdlib.h>
#include <string.h>

const char *run_describe(const Run *run) {
    const char *end = run->signal ? strsignal(run->signal) : text("exit status %d", run->status);
    return text("$ %s\n%s[%s, in %s]", run->command, run->err, end, run->directory);
}

static const cJSON *follow(const cJSON *value, const char *path) {
    char *rest = (char *)text("%s", path);
    while (value && rest) {
        const char *key = strsep(&rest, ".");
        if (cJSON_IsArray(value)) {
            char *end;
            int index = (int)strtol(key, &end, 10);
            cr_assert(*key && !*end, "'%s' in %s is not an index", key, path);
            value = cJSON_GetArrayItem(value, index);
        } else {
            value = cJSON_GetObjectItemCaseSensitive(value, key);
        }
    }
    return value;
}

const cJSON *report_find(const Run *run, const char *path) {
    cr_assert_not_null(run->report, "no report was written\n%s", run_describe(run));
    return follow(run->report, path);
}

static const cJSON *report_value(const Run *run, const char *path,
                                 cJSON_bool (*has_type)(const cJSON *), const char *type) {
    const cJSON *value = report_find(run, path);
    cr_assert(has_type(value), "%s is %s, not %s\n%s", path,
              value ? cJSON_PrintUnformatted(value) : "absent", type, run_describe(run));
    return value;
}

const char *report_text(const Run *run, const char *path) {
    return cJSON_GetStringValue(report_value(run, path, cJSON_IsString, "a string"));
}

double report_number(const Run *run, const char *path) {
    return cJSON_GetNumberValue(report_value(run, path, cJSON_IsNumber, "a number"));
}

int report_length(const Run *run, const char *path) {
    return cJSON_GetArraySize(report_value(run, path, cJSON_IsArray, "a list"));
}

double sim_counter(const Run *run, const char *path) {
    const cJSON *value = follow(run->counters, path);
    if (cJSON_IsBool(value)) {
        return cJSON_IsTrue(value);
    }
    cr_assert(cJSON_IsNumber(value), "the simulator left no count of %s\n%s", path,
              run_describe(run));
    return cJSON_GetNumberValue(value);
}

void expect_status(const Run *run, int status) {
    cr_assert_eq(run->status, status, "expected exit status %d\n%s", status, run_describe(run));
}

static bool starts_with_wrapped(const char *whole, const char *part) {
    static const char wrap[] = "\n             "; // a fact goes on below its label's column
    for (; *part; part++) {
        if (*part == ' ' && strncmp(whole, wrap, strlen(wrap)) == 0) {
            whole += strlen(wrap);
        } else if (*whole++ != *part) {
            return false;
        }
    }
    return true;
}

bool has_text(const char *whole, const char *part) {
    while (!starts_with_wrapped(whole, part)) {
        if (*whole++ == '\0') {
            return false;
        }
    }
    return true;
}

void expect_contains(const char *whole, const char *part) {
    cr_assert(has_text(whole, part), "expected \"%s\" in:\n%s", part, whole);
}

void expect_text(const Run *run, const char *path, const char *expected) {
    const char *actual = report_text(run, path);
    cr_assert_eq(strcmp(actual, expected), 0, "%s is \"%s\", not \"%s\"\n%s", path, actual,
                 expected, run_describe(run));
}

void expect_number(const Run *run, const char *path, double expected) {
    double actual = report_number(run, path);
    cr_assert_eq(actual, expected, "%s is %.17g, not %.17g\n%s", path, actual, expected,
                 run_describe(run));
}

void expect_clean(const Run *run) {
    expect_status(run, 0);
    expect_text(run, "verdict", "clean");
    cr_assert_eq(report_length(run, "findings"), 0, "expected no finding\n%s", run_describe(run));
    double ops = report_number(run, "coverage.ops");
    cr_assert_gt(ops, 0, "no op was seen\n%s", run_describe(run));
    expect_number(run, "coverage.checked", ops);
}

void expect_first_bad(const Run *run, const char *op, int call) {
    expect_text(run, "verdict", "bad");
    expect_text(run, "first_bad.op", op);
    expect_number(run, "first_bad.call", call);
}
