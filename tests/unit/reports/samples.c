// Builds the reports field by field, so that they owe nothing to the JSON reader.
#include "tests/unit/reports/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reports/history.h"
#include "reports/text.h"

Operator *add_operator(Report *report, const char *name, uint64_t calls, uint64_t checked_calls) {
    Operator *op = LIST_APPEND(&report->operators);
    *op = (Operator){.name = strdup(name), .calls = calls, .checked_calls = checked_calls};
    op->method = checked_calls > 0 ? METHOD_SCAN : METHOD_NONE;
    op->unchecked_reason = checked_calls < calls ? strdup("no format is known") : NULL;
    return op;
}

Finding *add_finding(Report *report, size_t operator_index, double time) {
    Finding *finding = LIST_APPEND(&report->findings);
    *finding = (Finding){
        .operator_index = operator_index, .call = 1, .last_call = 1, .count = 1, .time = time};
    return finding;
}

void add_device(Report *report, const char *name, int driver_version) {
    *LIST_APPEND(&report->devices) = (Device){strdup(name), driver_version};
}

Report clean_report(void) {
    Report report = report_empty();
    strings_add(&report.process.command, "./train");
    report.process.pid = 41;
    report.process.finished = true;
    add_device(&report, "Test GPU", 13000);
    add_operator(&report, "forward", 10, 10);
    return report;
}

Report bad_report(void) {
    Report report = clean_report();
    Operator *op = add_operator(&report, "softmax", 10, 10);
    op->bad_calls = 1;
    *LIST_APPEND(&op->stack) = (Frame){.function = strdup("step"),
                                       .file = strdup("/src/net.cu"),
                                       .line = 12,
                                       .module = strdup("/src/train"),
                                       .offset = 0x1a2b};
    Finding *finding = add_finding(&report, 1, 100);
    finding->call = finding->last_call = 7;
    finding->dtype = FORMAT_F16;
    finding->output = (BadOutput){
        .name = strdup("arg0"), .nan = 3, .pos_inf = 2, .first_index = 17, .elements = 4096};
    *LIST_APPEND(&finding->path) = (PathStep){.operator_index = 0, .call = 8};
    return report;
}

void seed_random(unsigned seed) {
    srand48(seed);
}

uint64_t random_bits(void) {
    return (uint64_t)mrand48() << 32 | (uint32_t)mrand48();
}

size_t random_below(size_t limit) {
    return random_bits() % limit;
}

// JSON's numbers are exact up to 2^53.
static uint64_t random_count(void) {
    return random_bits() >> (11 + random_below(53));
}

static double random_magnitude(void) {
    return ldexp((double)(random_bits() >> 11), (int)random_below(2045) - 1074);
}

static char *random_text(void) {
    static const char *const pieces[] = {"kernel",   "<int>",       "\"",      "\\",
                                         "\n",       "%s",          "\x1b[2J", u8"\u00e9",
                                         "\xc2\x9b", u8"\U0001f600"};
    Text text = {0};
    for (size_t left = random_below(random_below(8) ? 6 : 200); left > 0; left--) {
        char any_byte[] = {(char)(1 + random_below(255)), '\0'};
        text_add(&text,
                 random_below(2) ? any_byte : pieces[random_below(sizeof pieces / sizeof *pieces)]);
    }
    return text_finish(&text);
}

static char *random_name(void) {
    return random_below(10) ? random_text() : NULL;
}

static Stack random_stack(size_t size) {
    Stack stack = {0};
    for (size_t left = random_below(size + 1); left > 0; left--) {
        *LIST_APPEND(&stack) = (Frame){random_name(), random_name(), random_bits(),
                                       random_name(), random_name(), random_below(3) * 1000};
    }
    return stack;
}

static void fill_operator(Operator *op, size_t size) {
    op->name = random_name();
    op->pid = (int)random_below(100000);
    op->method = random_below(METHOD_INFERRED + 1);
    op->calls = random_count();
    op->checked_calls = random_below(2) ? op->calls : random_below(op->calls + 1);
    op->bad_calls = random_count();
    op->unchecked_reason = random_name();
    op->fallback_reason = random_name();
    op->stack = random_stack(size);
    for (size_t left = random_below(size + 1); left > 0; left--) {
        Output *output = LIST_APPEND(&op->outputs);
        *output = (Output){.name = random_name(),
                           .dtype = random_below(FORMAT_COUNT),
                           .absmax = random_magnitude()};
        for (size_t points = random_below(20); points > 0; points--) {
            history_add(&output->history, 1 + random_below(200), random_magnitude());
        }
    }
}

static void fill_finding(Finding *finding, size_t operators, size_t size) {
    finding->operator_index = random_below(operators);
    finding->call = random_count();
    finding->last_call = random_count();
    finding->count = random_count();
    finding->sequence = random_count();
    finding->time = 1.7e9 + drand48();
    finding->value = random_below(VALUE_NEG_INF + 1);
    finding->dtype = random_below(FORMAT_COUNT);
    finding->ambiguous = random_below(2);
    finding->output = (BadOutput){.name = random_name(),
                                  .nan = random_count(),
                                  .pos_inf = random_count(),
                                  .neg_inf = random_count(),
                                  .first_index = random_count(),
                                  .elements = random_count()};
    if (random_below(2)) {
        finding->source = (SourceLine){random_text(), 1 + random_below(1000)};
        finding->output.first_index = UNKNOWN_INDEX;
    }
    for (size_t left = random_below(size + 1); left > 0; left--) {
        *LIST_APPEND(&finding->inputs) = (Input){.name = random_name(),
                                                 .dtype = random_below(FORMAT_COUNT),
                                                 .state = random_below(INPUT_BAD + 1)};
        *LIST_APPEND(&finding->path) =
            (PathStep){.operator_index = random_below(operators), .call = random_count()};
    }
}

Report random_report(size_t size) {
    Report report = report_empty();
    report.min_coverage = 100 * drand48();
    report.process.pid = (int)random_below(100000);
    report.process.exit_code = (int)random_below(4) - 1;
    report.process.signal = (int)random_below(3);
    report.process.finished = random_below(4);
    size_t operators = 1 + random_below(size);
    for (size_t i = 0; i < operators; i++) {
        fill_operator(LIST_APPEND(&report.operators), size);
    }
    for (size_t left = random_below(2) * random_below(size + 1); left > 0; left--) {
        fill_finding(LIST_APPEND(&report.findings), operators, size);
    }
    for (size_t left = random_below(size + 1); left > 0; left--) {
        *LIST_APPEND(&report.process.command) = random_text();
        *LIST_APPEND(&report.devices) = (Device){random_name(), (int)random_below(14000)};
        *LIST_APPEND(&report.api_errors) = (ApiError){.call = random_name(),
                                                      .status = random_name(),
                                                      .count = random_count(),
                                                      .stack = random_stack(size)};
    }
    for (size_t left = random_below(2) * random_below(size + 1); left > 0; left--) {
        *LIST_APPEND(&report.problems) = random_text();
    }
    return report;
}
