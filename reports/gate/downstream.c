#include "reports/gate/downstream.h"

#include <stdlib.h>
#include <string.h>

#include "reports/diagnosis/episode.h"
#include "reports/text.h"

static const char hiding_prefix[] = "a suppressed value passed through";

static bool may_have_lost_readers(const Finding *finding) {
    return finding->path.count >= PATH_LIMIT - PATH_ROOM_FOR_DAMAGE;
}

static bool may_hide(const Report *report, const Finding *finding, size_t index, BadValue *value) {
    const Operator *op = &report->operators.items[index];
    if (!finding->suppressed || finding_is_harmless(finding) || op->method != METHOD_INFERRED) {
        return false;
    }
    for (size_t i = 0; i < finding->path.count; i++) {
        const PathStep *reader = &finding->path.items[i];
        if (reader->effect == EFFECT_PASSED_ON && reader->operator_index == index) {
            *value = reader->value;
            return true;
        }
    }
    *value = finding->value;
    return may_have_lost_readers(finding) && op->bad_calls > 0 && index != finding->operator_index;
}

// NULL when memory runs out.
static char *describe_hiding(const Operator *op) {
    return text_format("%s %s, and a scan cannot tell whether that made more; an entry for it "
                       "accepts that",
                       hiding_prefix, op->name ? op->name : "an unnamed op");
}

bool downstream_note_hiding(Report *report, const Finding *finding) {
    bool kept = true;
    for (size_t i = 0; kept && !finding_is_harmless(finding) && i < report->operators.count; i++) {
        if (may_hide(report, finding, i, &(BadValue){0})) {
            char *problem = describe_hiding(&report->operators.items[i]);
            kept = problem && report_add_problem(report, problem);
            free(problem);
        }
    }
    return kept;
}

bool downstream_may_hide(const Report *report, size_t operator_index, BadValue *value) {
    bool is_inferred = report->operators.items[operator_index].method == METHOD_INFERRED;
    for (size_t i = 0; is_inferred && i < report->findings.count; i++) {
        if (may_hide(report, &report->findings.items[i], operator_index, value)) {
            return true;
        }
    }
    return false;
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

// To excuse another finding takes more than that it may have been sent.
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
