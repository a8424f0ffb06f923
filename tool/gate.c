// `firstnan gate` passes or fails a report, for CI. It reads its flags and no variables, since a
// variable left over from the run must not loosen the gate.
#include "tool/subcommands.h"

#include <stdlib.h>
#include <string.h>

#include "reports/gate/gate.h"
#include "settings/settings.h"
#include "tool/cli/arguments.h"
#include "tool/cli/inputs.h"
#include "tool/cli/messages.h"
#include "tool/cli/status.h"

static const char help[] =
    "Usage: firstnan gate REPORT [options]\n"
    "\n"
    "Fails on errors, on an incomplete run and on low coverage. With a baseline it\n"
    "fails only on what got worse: a new error, lost coverage, more overflow steps,\n"
    "or lost headroom. One of the files may be -, for standard input.\n"
    "\n"
    "Options:\n"
    "  --baseline REPORT          the report of an earlier run to compare with\n"
    "  --min-coverage PERCENT     the least to accept (100, or the baseline's)\n"
    "  --suppressions FILE        findings to accept, each with a reason\n"
    "  --headroom-tolerance BITS  how much headroom an output may lose (2)\n"
    "  -h, --help                 show this help\n"
    "  --version                  show the version\n"
    "\n"
    "Exit status: 0 passed; 66 bad, or worse than the baseline; 67 incomplete, or\n"
    "another program's baseline; 125: a wrong flag, or a file that cannot be read.\n"
    "\n"
    "Examples:\n"
    "  firstnan gate firstnan.json\n"
    "  firstnan gate firstnan.json --baseline main.json --suppressions nan.supp\n";

enum {
    FLAG_BASELINE = 256,
    FLAG_MIN_COVERAGE,
    FLAG_SUPPRESSIONS,
    FLAG_HEADROOM_TOLERANCE
};

static const struct option flags[] = {
    {"baseline", required_argument, NULL, FLAG_BASELINE},
    {"min-coverage", required_argument, NULL, FLAG_MIN_COVERAGE},
    {"suppressions", required_argument, NULL, FLAG_SUPPRESSIONS},
    {"headroom-tolerance", required_argument, NULL, FLAG_HEADROOM_TOLERANCE},
    COMMON_FLAGS,
};

typedef struct {
    const char *report, *baseline, *suppressions;
    size_t report_count;
    GateRules rules;
} GateOptions;

static bool take_min_coverage(GateRules *rules, const char *value) {
    Settings settings = settings_default();
    const char *allowed = settings_parse(&settings, SETTING_MIN_COVERAGE, value);
    if (allowed) {
        print_message("--min-coverage must be %s, not '%s'", allowed, value);
    }
    rules->has_min_coverage = true;
    rules->min_coverage = settings.min_coverage;
    return !allowed;
}

static bool take_tolerance(GateRules *rules, const char *value) {
    bool is_decimal = value[strspn(value, "0123456789.")] == '\0';
    if (!is_decimal || !text_to_double(value, &rules->headroom_tolerance)) {
        print_message("--headroom-tolerance must be a number of bits, 0 or more, not '%s'", value);
        return false;
    }
    return true;
}

static bool take(void *data, int flag, const char *value) {
    GateOptions *options = data;
    switch (flag) {
    case FLAG_BASELINE:
        return arguments_take_once(&options->baseline, "--baseline", value);
    case FLAG_SUPPRESSIONS:
        return arguments_take_once(&options->suppressions, "--suppressions", value);
    case FLAG_MIN_COVERAGE:
        return take_min_coverage(&options->rules, value);
    case FLAG_HEADROOM_TOLERANCE:
        return take_tolerance(&options->rules, value);
    default:
        options->report = value;
        options->report_count++;
        return true;
    }
}

static int judge(const Report *report, const GateRules *rules) {
    static const int statuses[] = {[VERDICT_CLEAN] = STATUS_CLEAN,
                                   [VERDICT_BAD] = STATUS_BAD,
                                   [VERDICT_INCOMPLETE] = STATUS_INCOMPLETE};
    Verdict verdict = VERDICT_INCOMPLETE;
    char *text = allocated(gate_judge(report, rules, &verdict));
    bool printed = print_to_stdout(text);
    free(text);
    return printed ? statuses[verdict] : STATUS_OWN_FAILURE;
}

static int gate(const GateOptions *options) {
    Suppressions suppressions = {0};
    Report report = report_empty();
    Report baseline = report_empty();
    int status = STATUS_OWN_FAILURE;
    const char *paths[] = {options->report, options->baseline, options->suppressions};
    if (inputs_can_all_be_read(paths, sizeof paths / sizeof *paths) &&
        load_suppressions(options->suppressions, &suppressions) &&
        load_report(options->report, &report) &&
        (!options->baseline || load_report(options->baseline, &baseline))) {
        if (options->suppressions) {
            strings_free(&report.unused_suppressions); // the run's file may be this one, or older
        }
        apply_suppressions(&suppressions, &report);
        apply_suppressions(&suppressions, &baseline);
        GateRules rules = options->rules;
        rules.baseline = options->baseline ? &baseline : NULL;
        status = judge(&report, &rules);
    }
    report_free(&baseline);
    report_free(&report);
    suppressions_free(&suppressions);
    return status;
}

int gate_main(int argc, char **argv) {
    GateOptions options = {.rules.headroom_tolerance = 2};
    int status = arguments_parse(&(Syntax){help, flags, take}, argc, argv, &options);
    if (status != ARGUMENTS_GO_ON) {
        return status;
    }
    if (options.report_count != 1) {
        return arguments_lack("gate", "one report, such as firstnan.json");
    }
    return gate(&options);
}
