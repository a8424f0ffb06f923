// The report's JSON: its promised keys, its strictness, and reading it back.
#include <cJSON.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/file.h"
#include "reports/json_read.h"
#include "reports/json_stream.h"
#include "reports/json_write.h"
#include "reports/settings.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

TestSuite(json, .init = scratch_enter, .fini = scratch_leave);

static const char *sample_json(void) {
    Report report = bad_report();
    const char *text = report_to_json(&report);
    report_free(&report);
    return text;
}

static const char *member(const cJSON *object, const char *key) {
    return cJSON_PrintUnformatted(cJSON_GetObjectItemCaseSensitive(object, key));
}

static const char *quoted(const char *string) {
    JsonStream json = {0};
    json_string(&json, NULL, string);
    return json_finish(&json);
}

static const char *complaint_about(const char *text) {
    Report report;
    ReadError error;
    cr_assert_not(report_from_json(text, &report, &error), "accepted:\n%s", text);
    cr_assert_eq(report.operators.count, 0);
    return text_format("%s", error.message);
}

// The sample, with the last `old` replaced.
static const char *edited(const char *old, const char *replacement) {
    const char *text = sample_json();
    const char *last = NULL;
    for (const char *at = strstr(text, old); at; at = strstr(at + 1, old)) {
        last = at;
    }
    cr_assert_not_null(last, "the sample lacks %s", old);
    return text_format("%.*s%s%s", (int)(last - text), text, replacement, last + strlen(old));
}

static void assert_reads_as(const char *text, const char *expected) {
    Report report;
    ReadError error;
    cr_assert(report_from_json(text, &report, &error), "%s in\n%s", error.message, text);
    assert_equal(report_to_json(&report), expected);
    report_free(&report);
}

Test(json, a_finding_has_every_promised_key) {
    const cJSON *root = cJSON_Parse(sample_json());
    const cJSON *finding = cJSON_GetObjectItem(root, "first_bad");
    assert_equal(member(root, "format"), "1");
    assert_equal(member(root, "verdict"), "\"bad\"");
    cr_assert(cJSON_Compare(finding, cJSON_GetObjectItem(root, "findings")->child, true));
    assert_equal(
        member(root, "first_bad"),
        "{\"op\":\"softmax\",\"operator\":1,\"call\":7,\"step\":null,\"rank\":null,"
        "\"value\":\"nan\",\"dtype\":\"f16\",\"cause\":null,\"fate\":null,\"severity\":\"error\","
        "\"ambiguous\":false,\"count\":1,\"last_call\":7,\"sequence\":0,\"time\":100,"
        "\"source\":null,\"stack\":[{\"function\":\"step\",\"file\":\"/src/net.cu\",\"line\":12,"
        "\"module\":\"/src/train\",\"build_id\":null,\"offset\":\"0x1a2b\"}],"
        "\"output\":{\"name\":\"arg0\",\"nan\":3,\"pos_inf\":2,\"neg_inf\":0,\"first_index\":17,"
        "\"elements\":4096},\"inputs\":[],\"path\":[{\"op\":\"forward\",\"operator\":0,\"call\":8}]"
        "}");
}

Test(json, the_other_parts_have_every_promised_key) {
    Report report = clean_report();
    add_operator(&report, "opaque", 4, 0);
    *LIST_APPEND(&report.operators.items[0].outputs) =
        (Output){.name = strdup("C"),
                 .dtype = FORMAT_BF16,
                 .absmax = 2.5,
                 .history = {.calls_per_point = 2, .count = 3, .absmax = {2.5, -1, 0}}};
    *LIST_APPEND(&report.api_errors) = (ApiError){
        .call = strdup("cuMemAlloc"), .status = strdup("CUDA_ERROR_OUT_OF_MEMORY"), .count = 2};
    const cJSON *root = cJSON_Parse(report_to_json(&report));
    assert_equal(member(root, "first_bad"), "null");
    assert_equal(member(root, "coverage"),
                 "{\"ops\":14,\"checked\":10,\"min_percent\":100,\"unchecked\":[{\"name\":"
                 "\"opaque\",\"operator\":1,\"calls\":4,\"reason\":\"no format is known\"}]}");
    assert_equal(member(root, "api_errors"),
                 "[{\"call\":\"cuMemAlloc\",\"status\":\"CUDA_ERROR_OUT_OF_MEMORY\",\"count\":2,"
                 "\"memory\":null,\"stack\":[]}]");
    assert_equal(member(root, "process"), "{\"command\":[\"./train\"],\"pid\":41,"
                                          "\"exit_code\":null,\"signal\":null,\"finished\":true}");
    assert_equal(member(root, "devices"), "[{\"name\":\"Test GPU\",\"driver_version\":13000}]");
    assert_contains(member(root, "operators"),
                    "\"method\":\"scan\",\"calls\":10,\"checked_calls\":10,\"bad_calls\":0,"
                    "\"unchecked_reason\":null,\"fallback_reason\":null,\"stack\":[],\"outputs\":[{"
                    "\"name\":\"C\","
                    "\"dtype\":\"bf16\",\"absmax\":2.5,"
                    "\"history\":{\"calls_per_point\":2,\"absmax\":[2.5,null,0]}}]");
    assert_contains(member(root, "operators"), "\"method\":null");
}

Test(json, any_bytes_become_valid_utf8) {
    assert_equal(quoted("a\"\\\n\x1b"), "\"a\\\"\\\\\\u000a\\u001b\"\n");
    assert_equal(quoted(u8"\u00e9\u20ac\U0010ffff"), u8"\"\u00e9\u20ac\U0010ffff\"\n");
    assert_equal(quoted("\xff|\xe2\x82"), u8"\"\ufffd|\ufffd\ufffd\"\n");         // cut short
    assert_equal(quoted("\xc0\xaf"), u8"\"\ufffd\ufffd\"\n");                     // overlong
    assert_equal(quoted("\xed\xa0\x80"), u8"\"\ufffd\ufffd\ufffd\"\n");           // a surrogate
    assert_equal(quoted("\xf4\x90\x80\x80"), u8"\"\ufffd\ufffd\ufffd\ufffd\"\n"); // too large
}

Test(json, doubles_come_back_exactly_or_as_null) {
    const double edges[] = {0.1, 1.0 / 3, DBL_MAX, DBL_MIN, DBL_TRUE_MIN, NAN, -INFINITY};
    seed_random(3);
    for (size_t i = 0; i < 3000; i++) {
        uint64_t bits = random_bits();
        double value;
        memcpy(&value, &bits, sizeof value);
        value = i < sizeof edges / sizeof *edges ? edges[i] : value;
        JsonStream json = {0};
        json_double(&json, NULL, value);
        char *text = json_finish(&json);
        cr_assert(isfinite(value) ? strtod(text, NULL) == value : strcmp(text, "null\n") == 0,
                  "%a became %s", value, text);
        free(text);
    }
}

Test(json, numbers_ignore_a_locale_with_decimal_commas) {
    file_replace("charmap", "<escape_char> /\nCHARMAP\n<U002C> /x2c\nEND CHARMAP\n");
    file_replace("source", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\n"
                           "grouping -1\nEND LC_NUMERIC\n");
    shell("localedef --force --charmap ./charmap --inputfile ./source ./comma");
    setenv("LOCPATH", ".", true);
    if (!setlocale(LC_NUMERIC, "comma")) {
        cr_skip_test("needs localedef");
    }
    Report report = report_empty();
    Settings settings = settings_default();
    cr_assert_null(settings_parse(&settings, SETTING_MIN_COVERAGE, "99.5"));
    report.min_coverage = settings.min_coverage;
    assert_contains(report_to_json(&report), "\"min_percent\": 99.5,");

    char programs_own[8];
    snprintf(programs_own, sizeof programs_own, "%.1f", 0.5);
    assert_equal(programs_own, "0,5");
}

Test(json, writing_reading_and_writing_again_changes_nothing) {
    seed_random(4);
    for (int round = 0; round < 300; round++) {
        Report report = random_report(4);
        char *text = report_to_json(&report);
        assert_reads_as(text, text);
        free(text);
        report_free(&report);
    }
}

Test(json, unknown_keys_and_layout_do_not_matter) {
    assert_reads_as(edited("\"calls\"", "\"later\": {\"calls\": []},\r\n\r\n\"calls\""),
                    sample_json());
    assert_reads_as(text_format("\xef\xbb\xbf%s  \r\n", sample_json()), sample_json());
}

Test(json, every_truncation_is_refused_as_such) {
    const char *text = sample_json();
    for (int length = 0; text[length + 1] != '\0'; length++) {
        assert_contains(complaint_about(text_format("%.*s", length, text)), "may be cut short");
    }
}

Test(json, foreign_and_newer_files_are_refused) {
    assert_equal(complaint_about("{\n  oops,\n  \"a\": 1}"), "line 2, column 4: not valid JSON");
    assert_contains(complaint_about("[1, 2]"), "not a firstnan report");
    assert_contains(complaint_about("{\"format\": 1}"), "not a firstnan report");
    assert_contains(complaint_about(edited("\"format\": 1", "\"format\": 2")), "it has format 2");
    assert_contains(complaint_about(text_format("%s{}", sample_json())), "not valid JSON");
}

Test(json, a_wrong_value_is_refused_with_its_place) {
    const char *cases[][3] = {
        {"\"operator\": 1", "\"operator\": 2", "findings[0].operator should be an index"},
        {"\"operator\": 0", "\"operator\": 9", "findings[0].path[0].operator should be an index"},
        {"\"calls\": 10", "\"calls\": -1", "operators[1].calls should be a whole number"},
        {"\"calls\": 10", "\"calls\": 1e30", "operators[1].calls should be smaller"},
        {"\"calls\": 10", "\"calls\": 9", "operators[1].checked_calls should be no more than"},
        {"\"line\": 12", "\"line\": 1.5", "operators[1].stack[0].line should be a whole number"},
        {"\"0x1a2b\"", "\"0xzz\"", "operators[1].stack[0].offset should be an address"},
        {"\"f16\"", "\"f17\"", "findings[0].dtype should be a float format"},
        {"\"scan\"", "\"guess\"", "operators[1].method should be"},
        {"\"finished\"", "\"other\"", "process.finished is missing"},
        {"\"problems\": []", "\"problems\": 3", "problems should be a list"},
        {"\"problems\": []", "\"problems\": [null]", "problems[0] should be a string"},
        {"\"devices\": [", "\"devices\": [7,", "devices[0] should be an object"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_contains(complaint_about(edited(cases[i][0], cases[i][1])), cases[i][2]);
    }
}

Test(json, a_file_that_holds_no_text_is_refused) {
    shell(": >empty; printf '{}\\0' >binary; mkdir folder");
    const char *cases[][2] = {{"empty", "it is empty"},
                              {"binary", "zero byte"},
                              {"folder", "Is a directory"},
                              {"absent", "No such file"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Report report;
        ReadError error;
        cr_assert_not(report_load(cases[i][0], &report, &error));
        assert_contains(error.message, cases[i][1]);
    }
}
