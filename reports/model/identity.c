// Groups operators by sorting digests, so that a report of any size costs about the same for each.
#include "reports/model/identity.h"

#include <stdlib.h>
#include <string.h>

#include "base/digest.h"

typedef struct {
    uint64_t group;
    size_t operator_index;
    Ordinal ordinal;
} Member;

const char *operator_caller(const Operator *op) {
    return op->stack.count > 0 ? op->stack.items[0].function : NULL;
}

static uint64_t group_by_name(const Operator *op) {
    return digest_text(DIGEST_START, op->name);
}

static uint64_t group_by_caller(const Operator *op) {
    return digest_text(group_by_name(op), operator_caller(op));
}

uint64_t digest_scope(uint64_t digest, const Operator *op) {
    return op->scope ? digest_text(digest, op->scope) : digest;
}

static uint64_t group_by_scope(const Operator *op) {
    return digest_scope(group_by_caller(op), op);
}

uint64_t digest_frame(uint64_t digest, const Frame *frame) {
    const char *file = frame->line > 0 ? frame->file : frame->module;
    digest = digest_text(digest_text(digest, frame->function), file ? basename(file) : NULL);
    return digest_number(digest, frame->line > 0 ? frame->line : frame->offset);
}

static uint64_t group_by_use(const Operator *op) {
    uint64_t digest = group_by_name(op);
    for (size_t i = 0; i < op->stack.count; i++) {
        digest = digest_frame(digest, &op->stack.items[i]);
    }
    return digest_scope(digest, op);
}

static int compare_members(const void *left, const void *right) {
    const Member *a = left;
    const Member *b = right;
    if (a->group != b->group) {
        return a->group < b->group ? -1 : 1;
    }
    return (a->operator_index > b->operator_index) - (a->operator_index < b->operator_index);
}

static void sort_into_groups(const Report *report, Member *members, size_t count,
                             uint64_t (*group_of)(const Operator *)) {
    for (size_t i = 0; i < count; i++) {
        members[i].group = group_of(&report->operators.items[members[i].operator_index]);
    }
    qsort(members, count, sizeof *members, compare_members);
}

// Sets each `first`, and keeps in `members` only the first operator of each use.
static size_t find_uses(const Report *report, Member *members, Identity *identities) {
    for (size_t i = 0; i < report->operators.count; i++) {
        members[i].operator_index = i;
    }
    sort_into_groups(report, members, report->operators.count, group_by_use);
    size_t uses = 0;
    for (size_t i = 0; i < report->operators.count; i++) {
        Member member = members[i];
        if (uses == 0 || members[uses - 1].group != member.group) {
            members[uses++] = member;
        }
        identities[member.operator_index].first = members[uses - 1].operator_index;
    }
    return uses;
}

// Gives each use its ordinal within its group.
static void number_uses(const Report *report, Member *uses, size_t count,
                        uint64_t (*group_of)(const Operator *)) {
    sort_into_groups(report, uses, count, group_of);
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && uses[end].group == uses[start].group) {
            end++;
        }
        for (size_t i = start; i < end; i++) {
            uses[i].ordinal = (Ordinal){i - start + 1, end - start};
        }
    }
}

Identity *identities_make(const Report *report) {
    Identity *identities = calloc(report->operators.count + 1, sizeof *identities);
    Member *members = calloc(report->operators.count + 1, sizeof *members);
    if (!identities || !members) {
        free(identities);
        free(members);
        return NULL;
    }
    size_t uses = find_uses(report, members, identities);
    number_uses(report, members, uses, group_by_name);
    for (size_t i = 0; i < uses; i++) {
        identities[members[i].operator_index].by_name = members[i].ordinal;
    }
    number_uses(report, members, uses, group_by_caller);
    for (size_t i = 0; i < uses; i++) {
        identities[members[i].operator_index].by_caller = members[i].ordinal;
    }
    number_uses(report, members, uses, group_by_scope);
    for (size_t i = 0; i < uses; i++) {
        identities[members[i].operator_index].by_scope = members[i].ordinal;
    }
    for (size_t i = 0; i < report->operators.count; i++) {
        identities[i] = identities[identities[i].first];
    }
    free(members);
    return identities;
}

uint64_t operator_fingerprint(const Operator *op, const Identity *identity) {
    return digest_number(group_by_scope(op), identity->by_scope.nth);
}

uint64_t finding_fingerprint(const Report *report, const Identity *identities,
                             const Finding *finding) {
    size_t index = finding->operator_index;
    uint64_t digest = operator_fingerprint(&report->operators.items[index], &identities[index]);
    digest = digest_text(digest, bad_value_name(finding->value));
    return digest_text(digest, cause_name(finding->cause));
}
