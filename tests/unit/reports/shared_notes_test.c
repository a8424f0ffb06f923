// Folding the notes that ranks share makes a job's report small, and changes no judgement.
#include "reports/merge/shared_notes.h"

#include <string.h>

#include "reports/gate/gate.h"
#include "reports/json/write.h"
#include "reports/merge/merge.h"
#include "reports/render/render.h"
#include "tests/unit/reports/samples.h"
#include "tests/unit/support/scratch.h"

// Each rank has an overflow that recovered and two masks, and the first has an error.
static Report job_of(unsigned first_rank, unsigned end_rank) {
    Report job = report_empty();
    job.process.finished = true;
    for (unsigned rank = first_rank; rank < end_rank; rank++) {
        Report part = report_empty();
        part.process.finished = true;
        part.ranks.world_size = 8;
        *LIST_APPEND(&part.ranks.present) = rank;
        for (unsigned line = 0; line < 4; line++) {
            size_t index = add_use(&part, "attend", "forward", 1 + line);
            part.operators.items[index].rank = (Rank){true, rank};
            Finding *finding = add_finding(&part, index, line);
            finding->sequence = line;
            finding->count = 1 + rank;
            finding->is_overflow = line == 0;
            finding->fate =
                (Fate[]){FATE_RECOVERED, FATE_CONTAINED, FATE_CONTAINED, FATE_SPREAD}[line];
        }
        cr_assert(report_merge(&job, &part));
    }
    return job;
}

static Report folded(Report report) {
    cr_assert(shared_notes_fold(&report));
    return report;
}

Test(shared_notes, fold_into_the_earliest_while_errors_stay_apart) {
    Report job = folded(job_of(0, 8));
    cr_assert_eq(job.findings.count, 3 + 8);
    const Finding *mask = &job.findings.items[1];
    cr_assert(mask->operator_index == 1 && mask->shared_with.count == 7);
    for (unsigned rank = 1; rank < 8; rank++) {
        const Sharer *sharer = &mask->shared_with.items[rank - 1];
        cr_assert(sharer->first.operator_index == 4 * rank + 1 && sharer->count == 1 + rank);
    }
    const char *text = render_text(&job, &(RenderOptions){0});
    assert_contains(text, "on rank 0 (and 7 other ranks)");
    assert_contains(text, " 1-7\n");
}

Test(shared_notes, merging_in_stages_gives_the_same_report) {
    Report low = folded(job_of(0, 3)), high = folded(job_of(3, 8)), whole = folded(job_of(0, 8));
    cr_assert(report_merge(&low, &high));
    low = folded(low);
    assert_equal(report_to_json(&low), report_to_json(&whole));
}

Test(shared_notes, the_gate_still_counts_the_overflow_of_every_rank) {
    Report run = folded(job_of(0, 8)), baseline = job_of(0, 7);
    Verdict verdict;
    assert_contains(gate_judge(&run, &(GateRules){.baseline = &baseline}, &verdict),
                    "overflowed: 36, against 28");
}

Test(shared_notes, a_note_that_differs_stays_apart) {
    Report job = job_of(0, 3);
    job.findings.items[1].last_step = 9; // of the second rank's overflow
    job.findings.items[4].output.name = strdup("arg1");
    job.findings.items[7].suppressed = strdup("why");
    cr_assert_eq(folded(job).findings.count, 6 + 3);
}
