#include "inject/ptx/plan/exits.h"

static bool is_return(const Statement *statement) {
    return statement_has_role(statement, ROLE_RETURN) || statement_has_role(statement, ROLE_EXIT);
}

// Maps each label to the instruction after it. A name that several scopes use maps to a label.
static Map follow_labels(Job *job, const Routine *routine) {
    Map labels = {0};
    Statement *next = NULL;
    for (size_t at = routine->statements.count; at-- > 0;) {
        Statement *statement = &routine->statements.items[at];
        if (statement->kind == STATEMENT_INSTRUCTION) {
            next = statement;
        } else if (statement->kind == STATEMENT_LABEL) {
            void **slot = map_slot(job, &labels, statement->text, 0);
            *slot = *slot || !next ? statement : next;
        }
    }
    return labels;
}

static bool jumps_to_return(const Map *labels, const Statement *statement) {
    if (!statement_has_role(statement, ROLE_BRANCH) || statement->operands.count != 1) {
        return false;
    }
    const Statement *target = map_find(labels, statement->operands.items->text, 0);
    return target && is_return(target) && !target->guard.symbol;
}

ExitKind *exits_find(Job *job, const Routine *routine, Probe *const *probes) {
    size_t count = routine->statements.count;
    ExitKind *exits = JOB_NEW(job, ExitKind, count);
    bool has_probes = false;
    for (size_t at = 0; at < count; at++) {
        has_probes |= probes[at] != NULL;
    }
    Map labels = follow_labels(job, routine);
    ExitKind kind = EXIT_EMPTY_HANDED;
    for (size_t at = 0; at < count && has_probes; at++) {
        const Statement *statement = &routine->statements.items[at];
        if (probes[at] || routine_jumps_to(routine, statement)) {
            kind = EXIT_WITH_TOTALS;
        } else if (is_return(statement) || jumps_to_return(&labels, statement)) {
            exits[at] = kind;
        }
    }
    return exits;
}

static bool may_wait(const Statement *statement) {
    return statement->kind == STATEMENT_INSTRUCTION &&
           (opcode_is(statement->opcode, "bar barrier mbarrier elect") ||
            opcode_has(statement->opcode, "sync") || statement->opcode->area == AREA_SHARED);
}

bool exits_can_meet(const ProbePlan *plan) {
    const CallTree *tree = plan->analysis->tree;
    bool is_free =
        !plan->twin->may_spin && !plan->twin->is_debug && !plan->analysis->shared_objects.root;
    for (size_t i = 0; i < tree->routines.count; i++) {
        const Routine *routine = tree->routines.items[i];
        for (size_t at = 0; at < routine->statements.count; at++) {
            is_free &= !may_wait(&routine->statements.items[at]);
        }
    }
    return is_free;
}
