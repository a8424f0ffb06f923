// Says how a value came about, how its output had grown, and what became of it.
#include "reports/explain/explain.h"

#include <inttypes.h>

#include "reports/explain/clues.h"
#include "reports/explain/phrases.h"
#include "reports/model/float_format.h"

static Words input_words(const Input *input) {
    return operand_words(input->name, input->tensor);
}

// Opens a sentence on an input's range, and says so if that is another call's.
static void begin_range(Text *text, const Finding *finding, const Input *input) {
    if (input->range.call != finding->call) {
        text_printf(text, " In call %" PRIu64 ", input %s", input->range.call,
                    input_words(input).text);
    } else {
        text_printf(text, " Input %s", input_words(input).text);
    }
}

static void state_index(Text *text, const Finding *finding, const Clues *clues) {
    begin_range(text, finding, clues->index);
    text_printf(text, " runs from %.0f to %.0f, and so reaches the integer argument %s = %.0f.",
                clues->index->range.min, clues->index->range.max, shorten(clues->bound->name).text,
                clues->bound->number);
}

static void state_mask(Text *text, const Finding *finding, const Input *mask) {
    text_printf(text, " Input %s held values that are not finite, as a mask of -Inf does.",
                input_words(mask).text);
    if (finding->output.pattern == PATTERN_ROW) {
        text_printf(text, " All of row %" PRIu64 " is bad, and no other.", finding->output.row);
    }
}

static void state_exponent(Text *text, const Finding *finding, const Exponent *exponent) {
    if (exponent->is_from_writer) {
        text_printf(text, " The writer of input %s had reached a magnitude of",
                    input_words(exponent->input).text);
    } else {
        begin_range(text, finding, exponent->input);
        text_add(text, " reaches");
    }
    text_printf(text, " " MAGNITUDE ", whose exp() overflows %s.", exponent->value,
                format_name(exponent->format));
}

static void state_ranges(Text *text, const Finding *finding, const Clues *clues) {
    if (clues->tiny && clues->tiny->number == 0) {
        text_printf(text, " Argument %s is 0.", shorten(clues->tiny->name).text);
    } else if (clues->tiny) {
        text_printf(text, " Argument %s = " MAGNITUDE " rounds to 0 in %s.",
                    shorten(clues->tiny->name).text, clues->tiny->number,
                    format_name(finding->dtype));
    }
    if (clues->exponent.input) {
        state_exponent(text, finding, &clues->exponent);
    }
    if (clues->negative) {
        begin_range(text, finding, clues->negative);
        text_printf(text, " has a negative minimum, " MAGNITUDE ".", clues->negative->range.min);
    }
    if (clues->zeros) {
        begin_range(text, finding, clues->zeros);
        text_printf(text, " holds %s.", count_words(clues->zeros->range.zeros, "zero").text);
    } else if (clues->saturated) {
        begin_range(text, finding, clues->saturated);
        text_add(text, " reaches exactly 1.");
    }
}

static bool inputs_were_finite(const Finding *finding) {
    for (size_t i = 0; i < finding->inputs.count; i++) {
        const Input *input = &finding->inputs.items[i];
        if (input->state != INPUT_FINITE && input->integer.bits == 0) {
            return false;
        }
    }
    return finding->inputs.count > 0;
}

static void explain_overflow(Text *text, const char *op, const Finding *finding,
                             const Clues *clues) {
    text_printf(text, "%s overflowed %s, whose limit is " MAGNITUDE "%s.", op,
                format_name(finding->dtype), format_limit(finding->dtype),
                inputs_were_finite(finding) ? ", from finite inputs" : "");
    if (clues->largest) {
        begin_range(text, finding, clues->largest);
        text_printf(text, " has a magnitude of " MAGNITUDE ".", input_magnitude(clues->largest));
    }
}

static void explain_computed(Text *text, const Report *report, const char *op,
                             const Finding *finding, const Clues *clues) {
    text_printf(text, "%s computed the %s%s.", op, value_word(finding->value),
                inputs_were_finite(finding) ? " from finite inputs" : "");
    if (finding->sentinel.call) {
        text_printf(text, " It read the infinity that %s had chosen.",
                    operator_words(report, finding->sentinel.operator_index).text);
    }
    if (clues->index) {
        state_index(text, finding, clues);
    } else if (clues->mask) {
        state_mask(text, finding, clues->mask);
    } else {
        state_ranges(text, finding, clues);
    }
    if (clues->rules_out_overflow) {
        text_add(text, " This is no overflow of its output, so a lower loss scale cannot help.");
    }
}

static void explain_unknown(Text *text, const char *op, const Finding *finding) {
    text_printf(text, "The %s first showed in %s, and no checked op is known to have made it.",
                value_word(finding->value), op);
    size_t shown = shown_of(finding->candidates.count);
    for (size_t i = 0; i < shown; i++) {
        text_printf(text, "%s%s", i == 0 ? " It may come from " : " or ",
                    shorten(finding->candidates.items[i]).text);
    }
    text_add(text, shown == 0 ? "" : shown < finding->candidates.count ? ", among others." : ".");
}

static void explain_lost_details(Text *text, const Report *report, const char *op,
                                 const char *value) {
    text_printf(text, "%s stored %s. How it came about is unknown, since ", op, value);
    for (size_t i = 0; i < report->api_errors.count; i++) {
        const ApiError *error = &report->api_errors.items[i];
        if (error->in_flight.count > 0) {
            text_printf(text, "%s followed before the details could be read.",
                        shorten(error->status).text);
            return;
        }
    }
    text_add(text, "the details had not been read when this report was written.");
}

void explain_cause(Text *text, const Report *report, const Finding *finding) {
    Words op = operator_words(report, finding->operator_index);
    const char *value = value_word(finding->value);
    Clues clues = finding_clues(report, finding);
    if (finding->is_stale) {
        text_printf(text, "The %s was already in output %s before the call. ", value,
                    operand_words(finding->output.name, finding->output.tensor).text);
    }
    if (finding->lacks_details) {
        explain_lost_details(text, report, op.text, value);
    } else if (finding->cause == CAUSE_COMPUTED && finding->is_overflow) {
        explain_overflow(text, op.text, finding, &clues);
    } else if (finding->cause == CAUSE_COMPUTED) {
        explain_computed(text, report, op.text, finding, &clues);
    } else if (finding->cause == CAUSE_UPLOADED) {
        text_printf(text, "%s read a value that no op wrote: it came from the host, through ",
                    op.text);
        phrase_site(text, &finding->site);
        text_add(text, ".");
    } else if (finding->cause == CAUSE_UNINITIALIZED) {
        text_printf(text, "%s read memory that nothing had written since its allocation by ",
                    op.text);
        phrase_site(text, &finding->site);
        text_add(text, ".");
    } else if (finding->cause == CAUSE_RECEIVED) {
        text_printf(text, "The %s came from another rank, through %s.", value, op.text);
    } else if (finding->cause == CAUSE_DELIBERATE) {
        text_printf(text,
                    "%s stored %s from a literal or an argument, as for a mask or a sentinel.",
                    op.text, value);
    } else {
        explain_unknown(text, op.text, finding);
    }
}

// A point of a thinned history stands for several calls.
static void add_point(Text *text, const History *history, size_t point) {
    bool has_step = history->steps[point] > 0;
    text_printf(text, MAGNITUDE " %s %s %" PRIu64, history->figures[point].absmax,
                history->calls_per_point > 1 ? "near" : "in", has_step ? "step" : "call",
                has_step ? history->steps[point] : point * history->calls_per_point + 1);
}

void explain_trend(Text *text, const Report *report, const Finding *finding) {
    Trend trend = finding_clues(report, finding).trend;
    if (!trend.output) {
        return;
    }
    const History *history = &trend.output->history;
    text_printf(text, "The magnitude of %s %s ",
                operand_words(finding->output.name, finding->output.tensor).text,
                trend.grew                 ? "grew from"
                : trend.first < trend.last ? "went from"
                                           : "was");
    if (trend.first < trend.last) {
        add_point(text, history, trend.first);
        text_add(text, " to ");
    }
    add_point(text, history, trend.last);
    text_printf(text, "%s %s's limit %s " MAGNITUDE ".",
                trend.grew && finding->is_overflow ? ", towards" : ";", format_name(finding->dtype),
                trend.grew && finding->is_overflow ? "of" : "is", format_limit(finding->dtype));
}

static const PathStep *first_with_effect(const Finding *finding, Effect effect) {
    for (size_t i = 0; i < finding->path.count; i++) {
        if (finding->path.items[i].effect == effect) {
            return &finding->path.items[i];
        }
    }
    return NULL;
}

static void explain_spread(Text *text, const Report *report, const Finding *finding) {
    const PathStep *victim = first_with_effect(finding, EFFECT_PASSED_ON);
    bool host_read = first_with_effect(finding, EFFECT_HOST_READ) != NULL;
    text_add(text, "It spread");
    if (victim) {
        text_printf(text, ": %s passed it on", operator_words(report, victim->operator_index).text);
    }
    if (host_read) {
        text_add(text, victim ? ", and the host read it" : ": the host read it");
    }
    text_add(text, ".");
    if (finding->persists) {
        text_add(text, " It stayed in a tensor that keeps state.");
    }
}

static void explain_erased(Text *text, const Report *report, const Finding *finding) {
    const PathStep *eraser = first_with_effect(finding, EFFECT_ERASED);
    if (eraser) {
        text_printf(text, "It was erased by %s (%s), which",
                    operator_words(report, eraser->operator_index).text,
                    call_words(eraser->call, eraser->step).text);
    } else {
        text_add(text, "It was erased by an op that");
    }
    text_add(text, " read it and wrote only finite values.");
}

static void explain_contained(Text *text, const Report *report, const Finding *finding) {
    const PathStep *select = first_with_effect(finding, EFFECT_DISCARDED);
    if (select) {
        text_printf(text, "It was contained: %s discarded it.",
                    operator_words(report, select->operator_index).text);
    } else {
        text_add(text, "It was contained, and did no damage that a check could see.");
    }
}

// Says why loss scaling does or does not excuse the value. A report of the first release does not
// hold that.
static void explain_scaling(Text *text, const Finding *finding) {
    static const char *const reasons[SCALING_COUNT] = {
        [SCALING_NONE] = "",
        [SCALING_UNSCALED] = " No scaling factor was seen to reach this op.",
        [SCALING_SKIPPED] = " No update computed with it.",
        [SCALING_APPLIED] = " An update computed with it.",
        [SCALING_NO_UPDATE] = " No update used what this op writes.",
        [SCALING_FALLING] = " The run ended before any update, while its scale was still falling.",
        [SCALING_HIDDEN] = " It fits loss scaling, but some of the evidence is hidden.",
    };
    if (finding->scale > 0 && finding->scaling > SCALING_UNSCALED) {
        text_printf(text, " It first came at a scale of " MAGNITUDE ".", finding->scale);
    }
    text_add(text, reasons[finding->scaling]);
    if (finding->fate == FATE_UNDECIDED && finding->scaling == SCALING_NONE) {
        text_add(text,
                 " Whether it was swallowed, reached the host or spoiled a weight is hidden.");
    }
    if (finding->spared_weights && !finding_is_harmless(finding) && finding->did_damage) {
        text_add(text, " It did not reach the weights, which are intact.");
    }
}

static void add_frequency(Text *text, const Finding *finding) {
    bool in_steps = finding->step > 0 && finding->step_count > 0;
    const char *unit = in_steps ? "step" : "call";
    uint64_t count = in_steps ? finding->step_count : finding->count;
    if (count > 1) {
        text_printf(text, " It came in %s, from %s %" PRIu64 " to %s %" PRIu64 ".",
                    count_words(count, unit).text, unit, in_steps ? finding->step : finding->call,
                    unit, in_steps ? finding->last_step : finding->last_call);
    }
}

void explain_fate(Text *text, const Report *report, const Finding *finding) {
    static const char *const plain_fates[FATE_COUNT] = {
        [FATE_RECURRING] = "It is recurring, so loss scaling does not cure it.",
        [FATE_UNREAD] =
            "It was unread: nothing read it before it was overwritten or the run ended.",
        [FATE_RECOVERED] = "The run recovered, as it does when loss scaling skips a step.",
        [FATE_UNDECIDED] = "It is undecided.",
    };
    if (finding->fate == FATE_SPREAD) {
        explain_spread(text, report, finding);
    } else if (finding->fate == FATE_ERASED) {
        explain_erased(text, report, finding);
    } else if (finding->fate == FATE_CONTAINED) {
        explain_contained(text, report, finding);
    } else {
        text_add(text, plain_fates[finding->fate]);
    }
    explain_scaling(text, finding);
    add_frequency(text, finding);
}

char *finding_explanation(const Report *report, const Finding *finding) {
    Text text = {0};
    explain_cause(&text, report, finding);
    if (finding->is_overflow && finding_clues(report, finding).trend.output) {
        text_add(&text, " ");
        explain_trend(&text, report, finding);
    }
    text_add(&text, " ");
    explain_fate(&text, report, finding);
    if (finding->last_clean_step > 0 && finding->fate != FATE_CONTAINED) {
        text_printf(&text, " The last clean step was %" PRIu64 ".", finding->last_clean_step);
    }
    return text_finish(&text);
}
