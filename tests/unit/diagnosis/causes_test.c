// Origins and victims, and where an origin's value came from.
#include <stdlib.h>

#include "tests/unit/diagnosis/recording.h"
#include "tests/unit/support/failing_allocators.h"

TestSuite(causes, .init = start_recording);

Test(causes, readers_of_a_bad_value_are_its_path) {
    play((RecordedOp){"divide", BATCH, .to = HIDDEN, .makes = HAS_POS_INF});
    play((RecordedOp){"gemm", HIDDEN, .to = SCORES, .turns_into = HAS_NAN, .method = METHOD_SCAN});
    play((RecordedOp){"relu", SCORES, .to = GRADIENT, .erases = true});
    play((RecordedOp){"loss", SCORES, .to = LOSS});
    play_download(LOSS);
    expect_findings(1, VERDICT_BAD);
    expect_finding("divide", VALUE_POS_INF, CAUSE_COMPUTED, FATE_SPREAD);
    cr_assert_str_eq(path_of(finding_of("divide")), "gemm -relu loss host");
    cr_assert_eq(tracker.report.operators.items[operator_named("gemm")].bad_calls, 1);
}

Test(causes, garbage_that_an_inferred_kernel_has_passed_over_is_not_blamed) {
    play_allocation(HIDDEN, "allocate", false);
    hold(HIDDEN, HAS_NAN);
    play((RecordedOp){"part", HIDDEN, .to = SCORES, .erases = true, .method = METHOD_INFERRED});
    play((RecordedOp){"part", HIDDEN, .to = SCORES, .method = METHOD_INFERRED});
    play((RecordedOp){"whole", HIDDEN, .to = LOSS, .method = METHOD_INFERRED});
    cr_assert_eq(finding_of("part")->cause, CAUSE_COMPUTED);
    cr_assert_eq(finding_of("whole")->cause, CAUSE_UNINITIALIZED);
}

Test(causes, second_step_has_a_clean_one_before_it) {
    play((RecordedOp){"divide", BATCH, .to = HIDDEN});
    play((RecordedOp){"divide", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    cr_assert_eq(finding_of("divide")->last_clean_step, 1);
}

Test(causes, overwritten_value_excuses_nobody) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play((RecordedOp){"rewrite", BATCH, .to = HIDDEN});
    play((RecordedOp){"second", HIDDEN, .to = SCORES, .makes = HAS_NAN, .method = METHOD_SCAN});
    play_upload(SCORES, 0, "upload");
    play_download(HIDDEN);
    play_download(SCORES);
    expect_finding("first", VALUE_NAN, CAUSE_COMPUTED, FATE_UNREAD);
    expect_finding("second", VALUE_NAN, CAUSE_COMPUTED, FATE_UNREAD);
}

Test(causes, freed_value_is_forgotten) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play_transfer((Transfer){.kind = TRANSFER_RELEASE, .to = buffer(HIDDEN)});
    play_allocation(HIDDEN, "reuse", false);
    play((RecordedOp){"reader", HIDDEN, .to = SCORES});
    expect_finding("first", VALUE_NAN, CAUSE_COMPUTED, FATE_UNREAD);
    expect_finding("reader", VALUE_NAN, CAUSE_UNINITIALIZED, FATE_UNREAD);
    cr_assert_str_eq(finding_of("reader")->site.call, "reuse");
}

Test(causes, value_that_a_scatter_left_in_place_is_still_its_origins) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play((RecordedOp){"scatter", BATCH, .to = HIDDEN});
    hold(HIDDEN, HAS_NAN);
    play((RecordedOp){"reader", HIDDEN, .to = SCORES});
    expect_findings(1, VERDICT_BAD);
    cr_assert_str_eq(path_of(finding_of("first")), "reader");
}

Test(causes, copy_carries_only_the_part_that_it_covers) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    Extent clean_part = {buffer(HIDDEN).begin + 64, buffer(HIDDEN).end};
    Extent target = {buffer(LOSS).begin + 64, buffer(LOSS).end};
    play_transfer((Transfer){.to = target, .from = clean_part, .dense = true});
    play_download(LOSS);
    cr_assert_eq(finding_of("first")->fate, FATE_UNREAD);
    play_copy(SCORES, HIDDEN);
    play((RecordedOp){"reader", SCORES, .to = LOSS});
    expect_findings(1, VERDICT_BAD);
    cr_assert_str_eq(path_of(finding_of("first")), "reader");
}

Test(causes, value_overwritten_in_pieces_is_gone) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    const uint64_t pieces[][2] = {{40, 48}, {0, 40}, {48, 256}};
    for (size_t i = 0; i < 3; i++) {
        Extent piece = {buffer(HIDDEN).begin + pieces[i][0], buffer(HIDDEN).begin + pieces[i][1]};
        play_transfer((Transfer){.kind = TRANSFER_CLEAR, .to = piece, .dense = true});
    }
    play_download(HIDDEN);
    cr_assert_eq(finding_of("first")->fate, FATE_UNREAD);
}

Test(causes, upload_is_blamed_on_its_first_reader_through_a_copy) {
    play_upload(BATCH, HAS_NAN, "load_batch");
    play_copy(HIDDEN, BATCH);
    play((RecordedOp){"gemm", HIDDEN, .to = SCORES, .method = METHOD_SCAN});
    play((RecordedOp){"relu", SCORES, .to = SCORES, .erases = true});
    expect_finding("gemm", VALUE_NAN, CAUSE_UPLOADED, FATE_ERASED);
    cr_assert_str_eq(finding_of("gemm")->site.call, "load_batch");
}

Test(causes, uploaded_nan_that_is_only_moved_and_skipped_is_contained) {
    play_upload(BATCH, HAS_NAN, "load_targets");
    play((RecordedOp){"skip", BATCH, .to = LOSS, .selects = true});
    expect_findings(0, VERDICT_CLEAN);
    play((RecordedOp){"gather", BATCH, .to = HIDDEN, .only_copies = true});
    play((RecordedOp){"loss", HIDDEN, .to = LOSS, .selects = true});
    expect_finding("gather", VALUE_NAN, CAUSE_UPLOADED, FATE_CONTAINED);
    play((RecordedOp){"gemm", HIDDEN, .to = SCORES});
    expect_finding("gather", VALUE_NAN, CAUSE_UPLOADED, FATE_SPREAD);
}

Test(causes, unchecked_op_and_host_are_candidates) {
    play_transfer((Transfer){.kind = TRANSFER_UNCHECKED, .operator_index = operator_named("dark")});
    play_allocation(BATCH, "managed", true);
    play_allocation(WEIGHTS, "after", false);
    hold(HIDDEN, HAS_NAN);
    hold(BATCH, HAS_NAN);
    hold(WEIGHTS, HAS_NAN);
    play((RecordedOp){"a", HIDDEN, .to = SCORES});
    play((RecordedOp){"b", BATCH, .to = LOSS});
    play((RecordedOp){"c", WEIGHTS, .to = GRADIENT});
    cr_assert(finding_of("a")->cause == CAUSE_UNKNOWN && finding_of("a")->candidates.count == 1);
    cr_assert_str_eq(finding_of("a")->candidates.items[0], "dark");
    cr_assert(finding_of("b")->cause == CAUSE_UNKNOWN && finding_of("b")->candidates.count == 1);
    cr_assert(strstr(finding_of("b")->candidates.items[0], "managed"));
    cr_assert_eq(finding_of("c")->cause, CAUSE_UNINITIALIZED);
}

Test(causes, kernel_that_moves_floats_as_integers_is_a_candidate) {
    play_transfer(
        (Transfer){.kind = TRANSFER_OPAQUE, .to = buffer(HIDDEN), .site = site_named("move")});
    hold(HIDDEN, HAS_NAN);
    play((RecordedOp){"reader", HIDDEN, .to = SCORES});
    cr_assert_eq(finding_of("reader")->cause, CAUSE_UNKNOWN);
    cr_assert_str_eq(finding_of("reader")->candidates.items[0], "move");
}

Test(causes, lost_transfers_rule_out_uninitialized) {
    play_transfer((Transfer){.kind = TRANSFER_LOST});
    hold(HIDDEN, HAS_NAN);
    play((RecordedOp){"reader", HIDDEN, .to = SCORES});
    cr_assert_eq(finding_of("reader")->cause, CAUSE_UNKNOWN);
}

Test(causes, garbage_cannot_explain_an_inf) {
    hold(GRADIENT, HAS_NAN);
    play((RecordedOp){"log", GRADIENT, .to = LOSS, .turns_into = HAS_POS_INF});
    cr_assert_eq(finding_of("log")->cause, CAUSE_COMPUTED);
}

Test(causes, nan_among_the_inputs_does_not_excuse_an_inf) {
    play((RecordedOp){"first", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play((RecordedOp){"gemm", HIDDEN, .to = SCORES, .makes = HAS_POS_INF, .method = METHOD_SCAN});
    expect_finding("gemm", VALUE_POS_INF, CAUSE_COMPUTED, FATE_UNREAD);
    cr_assert(finding_of("gemm")->is_overflow);
}

Test(causes, nan_made_from_a_mask_is_computed) {
    play_upload(MASK, HAS_NEG_INF, "load_mask");
    play((RecordedOp){"add", HIDDEN, MASK, SCORES, .absmax = 1});
    play((RecordedOp){"softmax", SCORES, .to = LOSS, .turns_into = HAS_NAN});
    play((RecordedOp){"fused", HIDDEN, MASK, GRADIENT, .turns_into = HAS_NAN});
    expect_finding("add", VALUE_NEG_INF, CAUSE_UPLOADED, FATE_CONTAINED);
    expect_finding("softmax", VALUE_NAN, CAUSE_COMPUTED, FATE_UNREAD);
    expect_finding("fused", VALUE_NAN, CAUSE_COMPUTED, FATE_UNREAD);
}

Test(causes, mask_does_not_excuse_an_overflow) {
    play((RecordedOp){"mask", .to = MASK, .chooses = HAS_NEG_INF});
    play((RecordedOp){"add", HIDDEN, MASK, SCORES, .overflows = HAS_NEG_INF});
    expect_finding("mask", VALUE_NEG_INF, CAUSE_DELIBERATE, FATE_CONTAINED);
    expect_finding("add", VALUE_NEG_INF, CAUSE_COMPUTED, FATE_UNREAD);
}

Test(causes, masking_kernel_is_also_a_victim) {
    play((RecordedOp){"divide", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play((RecordedOp){"mask", HIDDEN, .to = SCORES, .chooses = HAS_NEG_INF});
    play((RecordedOp){"softmax", SCORES, .to = LOSS, .turns_into = HAS_NAN});
    expect_findings(2, VERDICT_BAD);
    cr_assert_str_eq(path_of(finding_of("divide")), "mask softmax");
    cr_assert_eq(finding_of("mask")->fate, FATE_CONTAINED);
}

// So that accepting the first does not hide the second.
Test(causes, value_of_its_own_is_an_origin_downstream_of_another) {
    play((RecordedOp){"log", BATCH, .to = HIDDEN, .makes = HAS_NEG_INF});
    play((RecordedOp){"softmax", HIDDEN, .to = SCORES, .turns_into = HAS_NAN});
    play((RecordedOp){"divide", SCORES, .to = LOSS, .makes = HAS_NAN});
    expect_findings(3, VERDICT_BAD);
    cr_assert_eq(report_first_bad(&tracker.report)->operator_index, operator_named("log"));
}

Test(causes, collective_receives_unless_it_sent) {
    play((RecordedOp){"reduce", GRADIENT, .to = GRADIENT, .makes = HAS_NAN, .method = METHOD_SCAN,
                      .is_collective = true});
    play((RecordedOp){"divide", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play(
        (RecordedOp){"gather", HIDDEN, .to = SCORES, .method = METHOD_SCAN, .is_collective = true});
    expect_findings(2, VERDICT_BAD);
    cr_assert_eq(finding_of("reduce")->cause, CAUSE_RECEIVED);
    cr_assert_eq(report_first_bad(&tracker.report)->operator_index, operator_named("divide"));
}

Test(causes, inferred_kernel_in_place_is_a_victim_but_not_of_itself) {
    play((RecordedOp){"scale", .to = HIDDEN, .makes = HAS_NEG_INF, .method = METHOD_INFERRED});
    play((RecordedOp){"scale", .to = HIDDEN, .makes = HAS_INF, .method = METHOD_INFERRED});
    play((RecordedOp){"norm", .to = HIDDEN, .makes = HAS_NAN, .method = METHOD_INFERRED});
    expect_findings(2, VERDICT_BAD);
    cr_assert_eq(tracker.report.findings.items[1].call, 2);
    cr_assert_str_eq(path_of(&tracker.report.findings.items[1]), "norm");
}

// Whatever the order in which streams report, the earliest bad op is never taken for a victim.
Test(causes, earliest_bad_op_is_listed_first_in_any_order_of_arrival) {
    static const char *const names[] = {"a", "b", "c", "d"};
    unsigned seed = 5;
    for (unsigned trial = 0; trial < 300; trial++) {
        start_recording();
        uint64_t earliest = UINT64_MAX;
        for (uint64_t arrival = 0; arrival < 30; arrival++) {
            RecordedOp op = {.name = names[rand_r(&seed) % 4],
                             .to = BATCH + rand_r(&seed) % 4,
                             .makes = arrival == 0 || rand_r(&seed) % 3 == 0 ? HAS_NAN : 0,
                             .method = METHOD_SCAN,
                             .sequence = 100 + (arrival * 7 + trial) % 30};
            op.from = BATCH + rand_r(&seed) % 4;
            op.erases = !op.makes;
            earliest = op.makes && op.sequence < earliest ? op.sequence : earliest;
            play(op);
        }
        cr_assert_eq(finish()->findings.items[0].sequence, earliest, "trial %u", trial);
    }
}

Test(causes, no_number_of_live_values_makes_a_reader_an_origin) {
    for (int is_mask = 0; is_mask < 2; is_mask++) {
        start_recording();
        play((RecordedOp){"first", .to = BATCH, .makes = is_mask ? 0 : HAS_NAN,
                          .chooses = is_mask ? HAS_NEG_INF : 0});
        for (int index = BATCH + 1; index < BUFFER_LIMIT; index++) {
            play((RecordedOp){"next", index - 1, .to = index});
        }
        cr_assert(!is_mask || tracker.memory.live.values.count == LIVE_VALUES_ROOM);
        for (int index = BATCH; index < BUFFER_LIMIT; index += 7) {
            play((RecordedOp){"late", index, .to = WEIGHTS});
        }
        expect_findings(1, is_mask ? VERDICT_CLEAN : VERDICT_BAD);
    }
}

Test(causes, uploaded_nan_that_its_first_reader_swallows_is_erased) {
    play_upload(BATCH, HAS_NAN, "load_batch");
    play((RecordedOp){"fused_relu", BATCH, .to = HIDDEN, .erases = true});
    expect_finding("fused_relu", VALUE_NAN, CAUSE_UPLOADED, FATE_ERASED);
    hold(WEIGHTS, HAS_NAN);
    play((RecordedOp){"loads_garbage", WEIGHTS, .to = HIDDEN, .erases = true});
    expect_findings(1, VERDICT_BAD);
}

static void measure_whole_input(CallResult *result) {
    ((InputResult *)result->inputs)->detail.touched = buffer(BATCH);
}

Test(causes, last_element_that_no_upload_covers_is_uninitialized) {
    Extent most = {buffer(BATCH).begin, buffer(BATCH).end - sizeof(float)};
    play_transfer((Transfer){.kind = TRANSFER_UPLOAD, .to = most, .dense = true});
    hold(BATCH, HAS_NAN);
    play((RecordedOp){"reader", BATCH, .to = HIDDEN, .adjust = measure_whole_input});
    cr_assert_eq(finding_of("reader")->cause, CAUSE_UNINITIALIZED);
}

Test(causes, value_is_followed_through_a_kernel_that_only_moves_data) {
    play((RecordedOp){"divide", BATCH, .to = HIDDEN, .makes = HAS_NAN});
    play_transfer((Transfer){.kind = TRANSFER_MOVE, .to = buffer(SCORES), .from = buffer(HIDDEN)});
    hold(SCORES, HAS_NAN);
    play((RecordedOp){"divide", BATCH, .to = HIDDEN});
    play((RecordedOp){"attend", SCORES, .to = LOSS});
    expect_findings(1, VERDICT_BAD);
    cr_assert_str_eq(path_of(finding_of("divide")), "attend");
}

Test(causes, every_failed_allocation_is_noticed) {
    long failures = 0;
    for (;; failures++) {
        start_recording();
        play_upload(BATCH, HAS_NAN, "load_batch");
        operator_named("gemm");
        operator_named("loss");
        allocation_fail_after(failures);
        play((RecordedOp){"gemm", BATCH, WEIGHTS, SCORES, .absmax = 1});
        play((RecordedOp){"loss", SCORES, .to = LOSS});
        play_download(LOSS);
        bool kept = tracker_conclude(&tracker) && tracker_kept_all;
        if (!allocation_did_fail()) {
            cr_assert(kept);
            break;
        }
        cr_assert(!kept, "allocation %ld failed unnoticed", failures);
    }
    cr_assert_gt(failures, 10);
}
