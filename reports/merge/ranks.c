#include "reports/merge/ranks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/digest.h"
#include "base/digest_table.h"
#include "base/text.h"

enum {
    MAX_LISTED_GAPS = 8
};

static const char missing_prefix[] = "no report covers rank";

static bool differ(uint32_t a, uint32_t b) {
    return a != 0 && b != 0 && a != b;
}

const char *ranks_mismatch(const Ranks *a, const Ranks *b) {
    if ((a->present.count == 0) != (b->present.count == 0)) {
        return "only one of them has ranks";
    }
    if (differ(a->world_size, b->world_size)) {
        return "their jobs have different numbers of ranks";
    }
    if (differ(a->job, b->job)) {
        return "the launcher gave their jobs different IDs";
    }
    return differ(a->communicator, b->communicator) ? "their NCCL communicators have different IDs"
                                                    : NULL;
}

Rank ranks_overlap(const Ranks *a, const Ranks *b) {
    for (size_t i = 0, j = 0; i < a->present.count && j < b->present.count;) {
        if (a->present.items[i] == b->present.items[j]) {
            return (Rank){true, a->present.items[i]};
        }
        a->present.items[i] < b->present.items[j] ? i++ : j++;
    }
    return (Rank){0};
}

// If the launcher gave no world size, the highest rank still shows how many lie below it.
static uint64_t expected_count(const Ranks *ranks) {
    size_t count = ranks->present.count;
    uint64_t seen = count > 0 ? ranks->present.items[count - 1] + UINT64_C(1) : 0;
    return seen > ranks->world_size ? seen : ranks->world_size;
}

bool ranks_are_complete(const Ranks *ranks) {
    return ranks->present.count >= expected_count(ranks);
}

// Such as "1, 4-7".
static void list_missing(Text *text, const Ranks *ranks) {
    uint64_t first = 0;
    unsigned gaps = 0;
    for (size_t i = 0; i <= ranks->present.count; i++) {
        uint64_t end = i < ranks->present.count ? ranks->present.items[i] : expected_count(ranks);
        if (first < end && gaps++ == MAX_LISTED_GAPS) {
            text_add(text, " and more");
            return;
        }
        if (first < end) {
            text_printf(text, "%s%" PRIu64, gaps > 1 ? ", " : "", first);
        }
        if (first + 1 < end) {
            text_printf(text, "-%" PRIu64, end - 1);
        }
        first = end + 1;
    }
}

static bool add_missing(Report *report) {
    const Ranks *ranks = &report->ranks;
    Text text = {0};
    text_add(&text, missing_prefix);
    text_add(&text, expected_count(ranks) - ranks->present.count > 1 ? "s " : " ");
    list_missing(&text, ranks);
    text_printf(&text, " of %" PRIu64 "; 'firstnan merge' can add what is missing",
                expected_count(ranks));
    char *problem = text_finish(&text);
    bool added = problem && report_add_problem(report, problem);
    free(problem);
    return added;
}

static const Operator *operator_of(const Report *report, const Finding *finding) {
    return &report->operators.items[finding->operator_index];
}

// A maximum, a minimum or a copy can make no new value.
static bool does_arithmetic(const Finding *finding) {
    for (size_t i = 0; i < finding->arguments.count; i++) {
        const NamedValue *argument = &finding->arguments.items[i];
        if (argument->name && argument->text && strcmp(argument->name, "op") == 0) {
            return strcmp(argument->text, "ncclMax") != 0 && strcmp(argument->text, "ncclMin") != 0;
        }
    }
    return false;
}

// The key is the same on each rank for one call of a collective.
static uint64_t collective_key(const Report *report, const Finding *received) {
    uint64_t digest = digest_text(DIGEST_START, operator_of(report, received)->name);
    return digest_number(digest_number(digest, received->collectives), received->call);
}

static DigestTable count_receivers(const Report *report) {
    DigestTable receivers = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        if (report->findings.items[i].cause == CAUSE_RECEIVED) {
            digest_table_add(&receivers, collective_key(report, &report->findings.items[i]), 1);
        }
    }
    digest_table_sort_and_sum(&receivers);
    return receivers;
}

// A rank that sends a bad value has a finding for it, provided that the call was checked.
static bool no_rank_sent(const Report *report, const Finding *received) {
    bool is_sure = report->problems.count == 0;
    for (size_t i = 0; is_sure && i < report->findings.count; i++) {
        is_sure = !finding_may_have_sent(&report->findings.items[i], received);
    }
    const char *name = operator_of(report, received)->name;
    for (size_t i = 0; is_sure && i < report->operators.count; i++) {
        const Operator *op = &report->operators.items[i];
        is_sure = op->checked_calls == op->calls || strcmp(op->name, name) != 0;
    }
    return is_sure;
}

// On its own, a rank had to allow that a received value was a mask, or was scaled on the rank that
// sent it. Now it is known to be an overflow here, which only a scale on this rank can excuse.
static void judge_as_overflow(Finding *finding) {
    finding->cause = CAUSE_COMPUTED;
    finding->is_overflow = true;
    if (finding->scale == 0) {
        finding->scaling = SCALING_UNSCALED;
    }
    if (finding->fate == FATE_CONTAINED || (finding->scale == 0 && finding_is_harmless(finding))) {
        finding->fate = finding->path.count > 0 ? FATE_SPREAD : FATE_UNREAD;
        finding->did_damage = finding->fate == FATE_SPREAD;
    }
}

// The first rank's finding becomes the origin, and so explains those of the others.
static bool blame_reductions(Report *report) {
    DigestTable receivers = count_receivers(report);
    for (size_t i = 0; !receivers.failed && i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        if (finding->cause != CAUSE_RECEIVED || !does_arithmetic(finding)) {
            continue;
        }
        DigestEntry *count = digest_table_find(&receivers, collective_key(report, finding));
        if (count->value == report->ranks.world_size || no_rank_sent(report, finding)) {
            count->value--;
            judge_as_overflow(finding);
        }
    }
    return digest_table_free(&receivers);
}

bool ranks_conclude(Report *report) {
    strings_remove_starting(&report->problems, missing_prefix); // they may have come in since
    if (!ranks_are_complete(&report->ranks)) {
        return add_missing(report);
    }
    return report->ranks.world_size == 0 || blame_reductions(report);
}
