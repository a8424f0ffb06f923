// Every list here is cut to a few items and every name to a line, so any summary fits one screen.
#include "reports/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reports/float_format.h"
#include "reports/terminal.h"

enum {
    SHOWN_ITEMS = 3,
    SHOWN_NAME_BYTES = 100
};

typedef struct {
    Text text;
    const Report *report;
    const char *folder;
} Summary;

typedef struct {
    char text[SHOWN_NAME_BYTES + sizeof "..."];
} ShortName;

// Templates make names of thousands of bytes; the report keeps them whole.
static ShortName shorten(const char *name) {
    name = name ? name : "?";
    int length = (int)strnlen(name, SHOWN_NAME_BYTES);
    while (length > 0 && (name[length] & 0xc0) == 0x80) {
        length--; // not inside a UTF-8 character
    }
    ShortName result;
    snprintf(result.text, sizeof result.text, "%.*s%s", length, name, name[length] ? "..." : "");
    return result;
}

static ShortName operator_name(const Summary *summary, size_t index) {
    return shorten(summary->report->operators.items[index].name);
}

static const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

static size_t shown_of(size_t count) {
    return count < SHOWN_ITEMS ? count : SHOWN_ITEMS;
}

static const char *relative_path(const Summary *summary, const char *path) {
    size_t length = summary->folder ? strlen(summary->folder) : 0;
    bool inside = length > 0 && strncmp(path, summary->folder, length) == 0 && path[length] == '/';
    return inside ? path + length + 1 : path;
}

// Adds a line that was built in pieces.
static void finish_line(Summary *summary, Text *pieces) {
    char *line = text_finish(pieces);
    if (line) {
        terminal_line(&summary->text, "%s", line);
    } else {
        summary->text.failed = true;
    }
    free(line);
}

static void add_frame(const Summary *summary, Text *line, const Frame *frame) {
    text_add(line, shorten(frame->function).text);
    if (frame->file && frame->line > 0) {
        text_printf(line, " (%s:%u)", relative_path(summary, frame->file), frame->line);
    } else {
        text_printf(line, " (%s+0x%" PRIx64 ")",
                    frame->module ? relative_path(summary, frame->module) : "?", frame->offset);
    }
}

static void describe_stack(Summary *summary, const Stack *stack) {
    for (size_t i = 0; i < shown_of(stack->count); i++) {
        Text line = {0};
        text_add(&line, i == 0 ? "  at " : "  by ");
        add_frame(summary, &line, &stack->items[i]);
        finish_line(summary, &line);
    }
    if (stack->count > 0 && stack->items[0].line == 0) {
        terminal_line(&summary->text, "  compile with -g to see files and lines");
    }
}

static void describe_source(Summary *summary, const SourceLine *source) {
    if (source->file) {
        terminal_line(&summary->text, "  stored at %s:%u", relative_path(summary, source->file),
                      source->line);
    }
}

static void describe_output(Summary *summary, const BadOutput *output) {
    Text line = {0};
    text_printf(&line, "  output %s: %" PRIu64 " NaN, %" PRIu64 " +Inf and %" PRIu64 " -Inf",
                shorten(output->name).text, output->nan, output->pos_inf, output->neg_inf);
    if (output->elements > 0) {
        text_printf(&line, " in %" PRIu64 " element%s", output->elements, plural(output->elements));
    } else {
        text_add(&line, " stored");
    }
    if (output->first_index != UNKNOWN_INDEX) {
        text_printf(&line, ", the first at index %" PRIu64, output->first_index);
    }
    finish_line(summary, &line);
}

static void describe_inputs(Summary *summary, const Finding *finding) {
    Text line = {0};
    size_t bad = 0;
    size_t finite = 0;
    for (size_t i = 0; i < finding->inputs.count; i++) {
        const Input *input = &finding->inputs.items[i];
        finite += input->state == INPUT_FINITE;
        if (input->state == INPUT_BAD && bad++ < SHOWN_ITEMS) {
            text_printf(&line, "%s%s", bad == 1 ? "  it had loaded NaN or Inf from " : ", ",
                        shorten(input->name).text);
        }
    }
    if (bad > 0) {
        text_add(&line, bad > SHOWN_ITEMS ? " and more" : "");
        finish_line(summary, &line);
    } else if (finite > 0 && finite == finding->inputs.count) {
        terminal_line(&summary->text, "  all that it loaded was finite");
    }
}

static void describe_victims(Summary *summary, const Finding *finding) {
    if (finding->path.count == 0) {
        return;
    }
    Text line = {0};
    for (size_t i = 0; i < shown_of(finding->path.count); i++) {
        const PathStep *step = &finding->path.items[i];
        text_printf(&line, "%s%s (call %" PRIu64 ")", i == 0 ? "  it then reached " : ", ",
                    operator_name(summary, step->operator_index).text, step->call);
    }
    text_add(&line, finding->path.count > SHOWN_ITEMS ? " and more" : "");
    finish_line(summary, &line);
}

static void describe_first_bad(Summary *summary, const Finding *finding) {
    static const char *const values[] = {
        [VALUE_NAN] = "NaN", [VALUE_POS_INF] = "+Inf", [VALUE_NEG_INF] = "-Inf"};
    const Operator *op = &summary->report->operators.items[finding->operator_index];
    terminal_line(&summary->text, "bad: %s wrote %s (%s) in call %" PRIu64, shorten(op->name).text,
                  values[finding->value], format_name(finding->dtype), finding->call);
    describe_source(summary, &finding->source);
    describe_stack(summary, &op->stack);
    describe_output(summary, &finding->output);
    describe_inputs(summary, finding);
    if (finding->count > 1) {
        terminal_line(&summary->text,
                      "  it was an origin in %" PRIu64 " calls, up to call %" PRIu64,
                      finding->count, finding->last_call);
    }
    describe_victims(summary, finding);
    if (finding->ambiguous) {
        terminal_line(&summary->text,
                      "  ambiguous: stale values or another stream may have misled the check");
    } else if (op->method == METHOD_INFERRED) {
        terminal_line(&summary->text,
                      "  inferred by comparing the kernel's buffers before and after it ran");
    }
    if (op->fallback_reason) {
        terminal_line(&summary->text, "  not probed: %s", op->fallback_reason);
    }
    size_t others = summary->report->findings.count - 1;
    if (others > 0) {
        terminal_line(&summary->text, "  %zu other origin%s in the report", others, plural(others));
    }
}

// The largest number with two decimals that the coverage reaches, so 99.999 never reads as 100.
static double percent_rounded_down(Coverage coverage) {
    double percent = coverage_percent(coverage);
    double hundredths = round(percent * 100);
    return hundredths / 100 <= percent ? hundredths / 100 : (hundredths - 1) / 100;
}

static bool lost_checks(const Report *report) {
    return report->problems.count > 0 || !report->process.finished;
}

static void describe_incomplete(Summary *summary, Coverage coverage) {
    if (coverage.checked == 0) {
        terminal_line(&summary->text, "incomplete: no op was checked");
    } else if (!summary->report->process.finished) {
        terminal_line(&summary->text, "incomplete: the run did not reach its last report");
    } else if (lost_checks(summary->report)) {
        terminal_line(&summary->text, "incomplete: no NaN or Inf was seen, but checks were lost");
    } else {
        terminal_line(&summary->text,
                      "incomplete: no NaN or Inf was seen, but coverage is below %.15g%%",
                      summary->report->min_coverage);
    }
}

static void describe_problems(Summary *summary) {
    const Strings *problems = &summary->report->problems;
    for (size_t i = 0; i < shown_of(problems->count); i++) {
        bool more_follow = i + 1 == SHOWN_ITEMS && problems->count > SHOWN_ITEMS;
        terminal_line(&summary->text, "  problem: %s%s", problems->items[i],
                      more_follow ? " (more in the report)" : "");
    }
}

static uint64_t unchecked_calls(const Operator *op) {
    return op->calls - op->checked_calls;
}

// Most unchecked calls first, and then in the report's order.
static bool ranks_before(const Operator *a, const Operator *b) {
    return unchecked_calls(a) != unchecked_calls(b) ? unchecked_calls(a) > unchecked_calls(b)
                                                    : a < b;
}

static const Operator *next_unchecked(const Report *report, const Operator *previous) {
    const Operator *best = NULL;
    for (size_t i = 0; i < report->operators.count; i++) {
        const Operator *op = &report->operators.items[i];
        if (unchecked_calls(op) > 0 && (!previous || ranks_before(previous, op)) &&
            (!best || ranks_before(op, best))) {
            best = op;
        }
    }
    return best;
}

static void describe_unchecked(Summary *summary) {
    const Operator *op = next_unchecked(summary->report, NULL);
    for (size_t shown = 0; op && shown < SHOWN_ITEMS; shown++) {
        terminal_line(&summary->text, "  unchecked: %s, %" PRIu64 " call%s: %s",
                      shorten(op->name).text, unchecked_calls(op), plural(unchecked_calls(op)),
                      op->unchecked_reason ? op->unchecked_reason : "no reason was recorded");
        op = next_unchecked(summary->report, op);
    }
    if (op) {
        terminal_line(&summary->text, "  more unchecked operators are in the report");
    }
}

static void describe_how_to_accept(Summary *summary, Coverage coverage) {
    if (coverage.checked == 0 || lost_checks(summary->report)) {
        terminal_line(&summary->text,
                      "  to keep the program's exit status whatever the verdict, pass "
                      "--error-exitcode 0");
    } else {
        terminal_line(&summary->text, "  to accept this coverage, pass --min-coverage %g",
                      percent_rounded_down(coverage));
    }
}

static void describe_api_errors(Summary *summary) {
    size_t count = summary->report->api_errors.count;
    if (count == 0) {
        return;
    }
    const ApiError *first = &summary->report->api_errors.items[0];
    Text line = {0};
    text_printf(&line, "%s failed with %s", shorten(first->call).text, shorten(first->status).text);
    if (first->stack.count > 0) {
        text_add(&line, " at ");
        add_frame(summary, &line, &first->stack.items[0]);
    }
    if (count > 1) {
        text_printf(&line, "; %zu other failure%s in the report", count - 1, plural(count - 1));
    }
    finish_line(summary, &line);
}

static void describe_process(Summary *summary) {
    const Process *process = &summary->report->process;
    if (process->signal > 0) {
        terminal_line(&summary->text, "the command was ended by signal %d (%s)", process->signal,
                      strsignal(process->signal));
    } else if (process->exit_code > 0) {
        terminal_line(&summary->text, "the command exited with status %d", process->exit_code);
    }
}

static void describe_coverage(Summary *summary, Coverage coverage) {
    Text line = {0};
    text_printf(&line, "checked %" PRIu64 " of %" PRIu64 " op%s", coverage.checked, coverage.ops,
                plural(coverage.ops));
    if (coverage.ops > 0) {
        text_printf(&line, " (%g%%)", percent_rounded_down(coverage));
    }
    size_t devices = summary->report->devices.count;
    for (size_t i = 0; i < shown_of(devices); i++) {
        text_printf(&line, "%s%s", i == 0 ? " on " : ", ",
                    shorten(summary->report->devices.items[i].name).text);
    }
    text_add(&line, devices > SHOWN_ITEMS ? " and more" : "");
    finish_line(summary, &line);
}

char *report_summary(const Report *report, const char *report_path, const char *folder) {
    Summary summary = {.report = report, .folder = folder};
    Coverage coverage = report_coverage(report);
    switch (report_verdict(report)) {
    case VERDICT_CLEAN:
        terminal_line(&summary.text, "clean: no checked op wrote NaN or Inf");
        break;
    case VERDICT_BAD:
        describe_first_bad(&summary, report_first_bad(report));
        describe_problems(&summary);
        break;
    case VERDICT_INCOMPLETE:
        describe_incomplete(&summary, coverage);
        describe_problems(&summary);
        describe_unchecked(&summary);
        describe_how_to_accept(&summary, coverage);
        break;
    }
    describe_api_errors(&summary);
    describe_process(&summary);
    describe_coverage(&summary, coverage);
    if (report_path) {
        terminal_line(&summary.text, "report: %s", relative_path(&summary, report_path));
    }
    return text_finish(&summary.text);
}
