// A finding's explanation and suggestion, for each kind of evidence.
#include "reports/explain/explain.h"

#include <string.h>

#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

static Report report;
static Finding *finding;
static Operator *op;

// A probed `softmax` computed NaN in f16, in call 7 and step 7.
static void set_up(void) {
    report = bad_report();
    finding = &report.findings.items[0];
    finding->step = finding->last_step = 7;
    finding->last_clean_step = 6;
    finding->output.pos_inf = 0;
    op = &report.operators.items[1];
    op->method = METHOD_PROBE;
}

TestSuite(explain, .init = set_up);

static Input *add_input(const char *name, double min, double max) {
    Input *input = LIST_APPEND(&finding->inputs);
    *input = (Input){.name = strdup(name),
                     .dtype = FORMAT_F16,
                     .state = INPUT_FINITE,
                     .range = {.call = 7, .min = min, .max = max, .count = 64}};
    return input;
}

static void add_argument(const char *name, double number, bool is_integer) {
    *LIST_APPEND(&finding->arguments) = (NamedValue){strdup(name), NULL, number, is_integer};
}

// One point for each of the steps 1 to 8.
static History *add_history(double first, double factor) {
    Output *output = LIST_APPEND(&op->outputs);
    *output = (Output){.name = strdup("arg0"), .dtype = FORMAT_F16};
    output->history =
        (History){.calls_per_point = 1, .count = 8, .figures = {{first}}, .steps = {1}};
    for (uint32_t i = 1; i < 8; i++) {
        output->history.figures[i].absmax = factor * output->history.figures[i - 1].absmax;
        output->history.steps[i] = i + 1;
    }
    return &output->history;
}

static void make_overflow(void) {
    finding->value = VALUE_POS_INF;
    finding->is_overflow = true;
}

static void set_site(const char *call) {
    finding->site.call = strdup(call);
    *LIST_APPEND(&finding->site.stack) =
        (Frame){.function = strdup("load"), .file = strdup("/src/data.c"), .line = 31};
}

static const char *explanation(void) {
    return finding_explanation(&report, finding);
}

static const char *suggestion(void) {
    return finding_suggestion(&report, finding);
}

static void assert_lacks(const char *whole, const char *part) {
    cr_assert_null(strstr(whole, part), "%s", whole);
}

Test(explain, an_overflow_after_growth) {
    make_overflow();
    add_history(1500, 2);
    add_input("A", -1, 2);
    add_input("B", -900, 4)->writer.op = (OpCall){.operator_index = 0, .call = 6};
    finding->fate = FATE_RECURRING;
    finding->step_count = 30;
    finding->last_step = 40;
    assert_equal(explanation(),
                 "softmax overflowed f16, whose limit is 65504, from finite inputs. Input B has a "
                 "magnitude of 900. The magnitude of arg0 grew from 1500 in step 1 to 48000 in "
                 "step 6, towards f16's limit of 65504. It is recurring, so loss scaling does not "
                 "cure it. It came in 30 steps, from step 7 to step 40. The last clean "
                 "step was 6.");
    assert_contains(suggestion(), "Bound what grows, starting with input B from forward");
}

Test(explain, a_sudden_overflow_claims_no_growth) {
    make_overflow();
    add_history(3, 1.01);
    assert_contains(explanation(), "went from 3 in step 1 to 3.153 in step 6; f16's limit is");
    assert_contains(suggestion(), "Store this output in bf16 or f32");
    finding->dtype = FORMAT_F32;
    assert_lacks(suggestion(), "bf16");
}

Test(explain, a_trend_leaves_out_the_point_that_holds_the_finding) {
    make_overflow();
    add_history(10, 4)->calls_per_point = 4;
    assert_contains(explanation(), "arg0 was 10 near step 1;");
    finding->call = 4;
    assert_lacks(explanation(), "magnitude");
}

Test(explain, a_lower_loss_scale_is_ruled_out_only_on_evidence) {
    const char *claim = "no overflow of its output, so a lower loss scale cannot help";
    assert_contains(explanation(), claim);
    op->method = METHOD_SCAN;
    assert_lacks(explanation(), claim);
    op->method = METHOD_INFERRED;
    assert_contains(explanation(), claim);
    finding->output.pos_inf = 1;
    assert_lacks(explanation(), claim);
    finding->output.pos_inf = 0;
    add_input("arg1", 0, 60000);
    assert_lacks(explanation(), claim);
}

Test(explain, labels_that_reach_the_class_count) {
    Input *labels = add_input("arg2", 0, 9);
    labels->integer.bits = 32;
    add_argument("arg3", 64, true);
    add_argument("arg4", 10, true);
    assert_lacks(explanation(), "arg2");
    labels->range = (ValueRange){.call = 8, .min = 1, .max = 10};
    assert_contains(explanation(), "In call 8, input arg2 runs from 1 to 10, and so reaches the "
                                   "integer argument arg4 = 10.");
    assert_contains(suggestion(), "as when labels count from 1: check that it stays below 10.");
    assert_contains(suggestion(), "--dump softmax:7");
}

Test(explain, the_input_that_dips_below_zero) {
    add_input("arg1", -3, 3);
    add_input("arg2", -0.0625, 8)->tensor = strdup("variance");
    assert_contains(explanation(), "Input arg2 (variance) has a negative minimum, -0.0625.");
    assert_contains(suggestion(), "a root or a log of arg2 (variance)");
    assert_lacks(suggestion(), "--dump");
    finding->value = VALUE_NEG_INF;
    assert_lacks(explanation(), "negative");
}

Test(explain, zeros_and_an_epsilon_that_rounds_away) {
    add_input("arg1", -3, 3)->range.zeros = 1;
    add_input("arg2", 0, 2)->range.zeros = 5;
    assert_contains(explanation(), "Input arg2 holds 5 zeros.");
    assert_contains(suggestion(), "a division by arg2");
    add_argument("arg3", 1e-7, false);
    assert_lacks(explanation(), "arg3");
    add_argument("arg4", 1e-8, false);
    assert_contains(explanation(), "Argument arg4 = 1e-08 rounds to 0 in f16.");
    assert_contains(suggestion(), "If arg4 is an epsilon");
}

Test(explain, an_input_too_large_for_exp) {
    Input *logits = add_input("arg1", 2, 11);
    assert_lacks(explanation(), "exp()");
    logits->range.max = 11.25;
    assert_contains(explanation(), "Input arg1 reaches 11.25, whose exp() overflows f16.");
    assert_contains(suggestion(), "an exp of arg1 without its maximum subtracted");
    logits->range.max = 89;
    assert_contains(explanation(), "whose exp() overflows f32.");
}

Test(explain, without_a_range_the_writers_history_serves) {
    Input *logits = add_input("arg1", 1, 2);
    logits->writer.op = (OpCall){.operator_index = 0, .call = 5};
    *LIST_APPEND(&report.operators.items[0].outputs) =
        (Output){.dtype = FORMAT_F16,
                 .history = {.calls_per_point = 2, .count = 3, .figures = {{3}, {9}, {12}}}};
    assert_lacks(explanation(), "exp()");
    logits->range.call = 0;
    assert_contains(explanation(), "writer of input arg1 had reached a magnitude of 12, whose exp");
    logits->writer.op.call = 4;
    assert_lacks(explanation(), "exp()");
}

Test(explain, a_probability_of_exactly_one) {
    finding->value = VALUE_NEG_INF;
    add_input("arg1", 0.25, 1);
    assert_contains(explanation(), "Input arg1 reaches exactly 1.");
    assert_contains(suggestion(), "a log of 1 - arg1");
}

Test(explain, a_whole_row_after_a_mask) {
    add_input("arg1", -2, 2)->state = INPUT_BAD;
    assert_lacks(explanation(), "mask");
    finding->inputs.items[0].only_neg_inf = true;
    finding->output.pattern = PATTERN_ROW;
    finding->output.row = 3;
    assert_contains(explanation(), "as a mask of -Inf does. All of row 3 is bad");
    assert_lacks(explanation(), "from finite inputs");
    assert_contains(suggestion(), "whether row 3 of arg1 is masked in full");
}

Test(explain, the_call_site_of_an_upload_or_an_allocation) {
    set_site("cuMemcpyHtoD");
    finding->cause = CAUSE_UPLOADED;
    assert_contains(explanation(), "from the host, through cuMemcpyHtoD at load (data.c:31).");
    assert_contains(suggestion(), "just before cuMemcpyHtoD at load (data.c:31)");
    finding->site.call = strdup("cuMemAlloc");
    finding->cause = CAUSE_UNINITIALIZED;
    assert_contains(explanation(), "since its allocation by cuMemAlloc at load (data.c:31).");
    assert_contains(suggestion(), "Zero the memory straight after cuMemAlloc");
}

Test(explain, the_other_causes) {
    finding->cause = CAUSE_RECEIVED;
    assert_contains(explanation(), "came from another rank");
    assert_contains(suggestion(), "firstnan merge");
    finding->cause = CAUSE_UNKNOWN;
    strings_add(&finding->candidates, "opaque");
    strings_add(&finding->candidates, "the host");
    assert_contains(explanation(), "It may come from opaque or the host.");
    finding->cause = CAUSE_DELIBERATE;
    finding->fate = FATE_CONTAINED;
    assert_contains(explanation(), "from a literal or an argument");
    assert_contains(suggestion(), "Nothing");
}

Test(explain, the_reader_that_erased_it) {
    finding->fate = FATE_ERASED;
    finding->path.items[0].effect = EFFECT_ERASED;
    assert_contains(explanation(), "erased by forward (call 8), which read it");
}

Test(explain, state_that_a_skipped_step_poisoned) {
    make_overflow();
    finding->persists = true;
    assert_contains(explanation(), "forward passed it on. It stayed in a tensor that keeps state");
    assert_contains(suggestion(), "skip its update whenever the step is skipped");
}

Test(explain, overflow_in_the_forward_pass_left_the_weights_intact) {
    make_overflow();
    finding->scaling = SCALING_UNSCALED;
    finding->did_damage = finding->spared_weights = true;
    assert_contains(explanation(), "was seen to reach this op. It did not reach the weights");
}

Test(explain, stale_value_in_the_ops_own_output) {
    finding->cause = CAUSE_UNKNOWN;
    finding->is_stale = true;
    assert_contains(explanation(), "was already in output");
    assert_contains(suggestion(), "Clear the output before the call");
}

Test(explain, lost_details_are_not_guessed) {
    finding->lacks_details = true;
    assert_contains(explanation(), "How it came about is unknown");
}

Test(explain, without_clues_the_dump_flag_can_be_pasted) {
    add_input("arg1", 1, 0)->range.call = 0;
    op->name = strdup("it's<a, b>");
    assert_equal(suggestion(), "Run again with --dump 'it'\\''s<a, b>:7' to get the failing call's "
                               "input ranges and tensors, and work out element 17 from them.");
}

Test(explain, a_probe_is_suggested_only_where_one_can_run) {
    finding->value = VALUE_NEG_INF;
    assert_lacks(suggestion(), "--method auto");
    op->method = METHOD_INFERRED;
    assert_contains(suggestion(), "--method auto");
    op->fallback_reason = strdup("it has no PTX");
    assert_lacks(suggestion(), "--method auto");
}

Test(explain, any_finding_gets_whole_sentences) {
    seed_random(11);
    for (int round = 0; round < 300; round++) {
        report = random_report(5);
        for (size_t i = 0; i < report.findings.count; i++) {
            finding = &report.findings.items[i];
            cr_assert_str_eq(strrchr(explanation(), '.'), ".");
            cr_assert_str_eq(strrchr(suggestion(), '.'), ".");
            assert_lacks(suggestion(), "learning rate");
        }
        report_free(&report);
    }
}
