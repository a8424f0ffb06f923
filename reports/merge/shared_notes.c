#include "reports/merge/shared_notes.h"

#include <stdlib.h>

#include "base/digest.h"
#include "base/digest_table.h"
#include "reports/merge/ranks.h"
#include "reports/model/identity.h"

// Until every rank is there, a received value may yet turn out to be a reduction's own overflow.
static bool may_fold(const Report *report, const Finding *finding) {
    return finding_is_harmless(finding) &&
           report->operators.items[finding->operator_index].rank.is_known &&
           (finding->cause != CAUSE_RECEIVED || ranks_are_complete(&report->ranks));
}

// The digest covers all that a suppression, the gate or the search for a sender looks at. In that
// search the earliest mask can stand for the rest, but other notes must agree in time.
static uint64_t likeness(const Report *report, const Finding *finding) {
    const Operator *op = &report->operators.items[finding->operator_index];
    bool is_timed = finding->fate != FATE_CONTAINED || finding->cause == CAUSE_RECEIVED;
    const uint64_t numbers[] = {op->graph_node,
                                finding->value,
                                finding->dtype,
                                finding->cause,
                                finding->fate,
                                finding->is_overflow,
                                finding->persists,
                                finding->scaling,
                                finding->ambiguous,
                                is_timed ? finding->collectives : 0,
                                is_timed ? finding->step : 0,
                                is_timed ? finding->last_step : 0};
    uint64_t digest = digest_text(digest_text(DIGEST_START, op->name), finding->output.name);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        digest = digest_number(digest, numbers[i]);
    }
    for (size_t i = 0; i < op->stack.count; i++) {
        digest =
            digest_number(digest_frame(digest, &op->stack.items[i]), op->stack.items[i].offset);
    }
    return digest_scope(digest_text(digest, finding->suppressed), op);
}

static bool add_sharer(Finding *first, Sharer sharer) {
    Sharer *added = LIST_APPEND(&first->shared_with);
    if (added) {
        *added = sharer;
    }
    return added != NULL;
}

// Frees `other`.
static bool absorb(Finding *first, Finding *other) {
    bool kept = add_sharer(first, (Sharer){{other->operator_index, other->call, other->step},
                                           other->count,
                                           other->step_count});
    for (size_t i = 0; kept && i < other->shared_with.count; i++) {
        kept = add_sharer(first, other->shared_with.items[i]);
    }
    finding_free(other);
    return kept;
}

// Gives each finding the index of the earliest like it. NULL when memory runs out.
static size_t *find_firsts(const Report *report) {
    const Finding *findings = report->findings.items;
    DigestTable earliest = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        if (may_fold(report, &findings[i])) {
            digest_table_add(&earliest, likeness(report, &findings[i]), (double)i);
        }
    }
    digest_table_sort(&earliest);
    size_t *firsts = earliest.failed ? NULL : calloc(report->findings.count + 1, sizeof *firsts);
    for (size_t i = 0; firsts && i < report->findings.count; i++) {
        firsts[i] =
            may_fold(report, &findings[i])
                ? (size_t)digest_table_find(&earliest, likeness(report, &findings[i]))->value
                : i;
    }
    digest_table_free(&earliest);
    return firsts;
}

static unsigned rank_of(const Report *report, const Finding *finding) {
    return report->operators.items[finding->operator_index].rank.number;
}

bool shared_notes_fold(Report *report) {
    size_t *firsts = find_firsts(report);
    if (!firsts) {
        return false;
    }
    Finding *findings = report->findings.items;
    size_t count = 0;
    bool kept = true;
    for (size_t i = 0; i < report->findings.count; i++) {
        // An entry that has been passed holds its finding's new index.
        Finding *first = firsts[i] < i ? &findings[firsts[firsts[i]]] : NULL;
        if (first && rank_of(report, first) != rank_of(report, &findings[i])) {
            kept &= absorb(first, &findings[i]);
        } else {
            firsts[i] = count;
            findings[count++] = findings[i];
        }
    }
    report->findings.count = count;
    free(firsts);
    return kept;
}
