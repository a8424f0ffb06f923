#include "reports/suppress/downstream.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "reports/diagnosis/episode.h"

static const char hiding_prefix[] = "a suppressed value passed through";

static bool may_have_lost_readers(const Finding *finding) {
    return finding->path.count >= PATH_LIMIT - PATH_ROOM_FOR_DAMAGE;
}

static void mark_hiding(const Report *report, Hiding *hidings, size_t index, BadValue value) {
    if (!hidings[index].may_hide &&
        method_sees_only_changes(report->operators.items[index].method)) {
        hidings[index] = (Hiding){true, value};
    }
}

// A full path may have left out any operator except its own origin. So two such findings with
// different origins mark all operators, and later ones need no pass over them.
Hiding *downstream_find_hiding(const Report *report, const bool *chosen) {
    Hiding *hidings = calloc(report->operators.count + 1, sizeof *hidings);
    size_t passes = 0, first_origin = SIZE_MAX;
    for (size_t i = 0; hidings && i < report->findings.count; i++) {
        const Finding *finding = &report->findings.items[i];
        if (!finding->suppressed || finding_is_harmless(finding) || (chosen && !chosen[i])) {
            continue;
        }
        for (size_t j = 0; j < finding->path.count; j++) {
            const PathStep *reader = &finding->path.items[j];
            if (reader->effect == EFFECT_PASSED_ON) {
                mark_hiding(report, hidings, reader->operator_index, reader->value);
            }
        }
        if (!may_have_lost_readers(finding) || passes == 2 ||
            finding->operator_index == first_origin) {
            continue;
        }
        passes++;
        first_origin = finding->operator_index;
        for (size_t j = 0; j < report->operators.count; j++) {
            if (report->operators.items[j].bad_calls > 0 && j != finding->operator_index) {
                mark_hiding(report, hidings, j, finding->value);
            }
        }
    }
    return hidings;
}

// NULL when memory runs out.
static char *describe_hiding(const Operator *op) {
    return text_format("%s %s, and a scan cannot tell whether that made more; an entry for it "
                       "accepts that",
                       hiding_prefix, op->name ? op->name : "an unnamed op");
}

bool downstream_note_hiding(Report *report, const bool *chosen) {
    Hiding *hidings = downstream_find_hiding(report, chosen);
    bool kept = hidings != NULL;
    for (size_t i = 0; kept && i < report->operators.count; i++) {
        if (hidings[i].may_hide) {
            char *problem = describe_hiding(&report->operators.items[i]);
            kept = problem && report_add_problem(report, problem);
            free(problem);
        }
    }
    free(hidings);
    return kept;
}

void downstream_accept(Report *report, const Operator *op) {
    char *problem = op ? describe_hiding(op) : NULL;
    if (problem || !op) {
        strings_remove_starting(&report->problems, op ? problem : hiding_prefix);
    }
    free(problem);
}

static bool reached_other_ranks(const Report *report, const Finding *origin) {
    bool reached = may_have_lost_readers(origin);
    for (size_t i = 0; i < origin->path.count; i++) {
        const PathStep *reader = &origin->path.items[i];
        const char *name = report->operators.items[reader->operator_index].name;
        reached |= reader->effect == EFFECT_PASSED_ON && name && strstr(name, "nccl") == name;
    }
    return reached;
}

// To excuse a received value, the origin must agree with it in kind and in time, and must have
// reached other ranks.
static bool accounts_for(const Report *report, const Finding *origin, const Finding *received) {
    return (origin->value != VALUE_NAN || received->value == VALUE_NAN) &&
           (origin->persists || received->last_step <= origin->last_step) &&
           reached_other_ranks(report, origin);
}

// NULL unless every error that may have sent the value is suppressed.
static const char *reason_of_senders(const Report *report, const Finding *received) {
    const char *reason = NULL;
    for (size_t i = 0; i < report->findings.count; i++) {
        const Finding *origin = &report->findings.items[i];
        if (!finding_may_have_sent(origin, received)) {
            continue;
        }
        if (!origin->suppressed && !finding_is_harmless(origin)) {
            return NULL;
        }
        if (!reason && accounts_for(report, origin, received)) {
            reason = origin->suppressed;
        }
    }
    return reason;
}

bool downstream_suppress_receivers(Report *report) {
    bool kept = true;
    for (size_t i = 0; kept && i < report->findings.count; i++) {
        Finding *finding = &report->findings.items[i];
        if (finding->cause == CAUSE_RECEIVED && !finding->suppressed) {
            kept = string_copy(&finding->suppressed, reason_of_senders(report, finding));
        }
    }
    return kept;
}
