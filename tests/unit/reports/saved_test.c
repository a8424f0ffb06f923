// Reports that earlier versions wrote must keep opening, with nothing lost and nothing invented.
// Those in saved/ are from the first release, with only their folders renamed. A release that adds
// keys adds files.
#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "reports/gate/gate.h"
#include "reports/json/read.h"
#include "reports/json/write.h"
#include "reports/render/render.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

static const char *saved_path(const char *name) {
    return text_format(SAVED_REPORTS "/%s.json", name);
}

static const cJSON *rewritten(const char *name) {
    Report report;
    ReadError error;
    cr_assert(report_load(saved_path(name), &report, &error), "%s: %s", name, error.message);
    const cJSON *root = cJSON_Parse(report_to_json(&report));
    report_free(&report);
    return root;
}

// These are a version's own words, and no part of what was recorded.
static bool may_change(const char *key) {
    return key && (strcmp(key, "firstnan_version") == 0 || strcmp(key, "explanation") == 0 ||
                   strcmp(key, "suggestion") == 0);
}

static void assert_kept(const cJSON *old, const cJSON *now, const char *place) {
    cr_assert_not_null(now, "%s was lost", place);
    if (!cJSON_IsObject(old) && !cJSON_IsArray(old)) {
        cr_assert(may_change(old->string) || cJSON_Compare(old, now, true), "%s was %s, and is %s",
                  place, cJSON_Print(old), cJSON_Print(now));
        return;
    }
    cr_assert_eq(old->type, now->type, "%s", place);
    cr_assert(cJSON_IsObject(old) || cJSON_GetArraySize(old) == cJSON_GetArraySize(now), "%s",
              place);
    int index = 0;
    for (const cJSON *item = old->child; item; item = item->next, index++) {
        assert_kept(item,
                    item->string ? cJSON_GetObjectItemCaseSensitive(now, item->string)
                                 : cJSON_GetArrayItem(now, index),
                    text_format("%s/%s", place, item->string ? item->string : "[]"));
    }
}

Test(saved, reports_open_whole) {
    const char *const names[] = {"bad", "clean", "merged"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        assert_kept(cJSON_Parse(contents_of(saved_path(names[i]))), rewritten(names[i]), names[i]);
    }
}

static void use_in_every_way(const Report *report) {
    Verdict verdict;
    const RenderOptions options = {0};
    char *texts[] = {render_text(report, &options), render_html(report, &options),
                     render_junit(report, &options), render_markdown(report, &options),
                     gate_judge(report, &(GateRules){.baseline = report}, &verdict)};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        cr_assert_not_null(texts[i]);
        free(texts[i]);
    }
}

Test(saved, a_report_with_any_value_changed_is_refused_or_can_be_used) {
    const char *const values[] = {"0", "1", "null", "4294967295", "1e19", "-1", "\"nan\"", "\"\""};
    const char *texts[] = {contents_of(saved_path("bad")), contents_of(saved_path("merged"))};
    size_t accepted = 0;
    seed_random(13);
    for (int round = 0; round < 400; round++) {
        const char *text = texts[round % 2];
        const char *key_end = strstr(text + random_below(strlen(text) - 100), "\": ");
        const char *value = key_end ? key_end + strlen("\": ") : text;
        char *changed = text_format("%.*s%s%s", (int)(value - text), text,
                                    values[random_below(sizeof values / sizeof *values)],
                                    value + strcspn(value, ",}\n"));
        Report report;
        ReadError error;
        if (report_from_json(changed, &report, &error)) {
            use_in_every_way(&report);
            accepted++;
        }
        report_free(&report);
        free(changed);
    }
    cr_assert_gt(accepted, 100);
}
