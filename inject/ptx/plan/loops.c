#include "inject/ptx/plan/loops.h"

// The earliest statement that a branch may lead to.
static size_t branch_target(const Routine *routine, const Map *labels, const Statement *branch) {
    const Statement *label =
        branch->operands.count == 1 ? map_find(labels, branch->operands.items->text, 0) : NULL;
    return label ? (size_t)(label - routine->statements.items) : 0;
}

// A statement can run again only if a later branch leads back to it or beyond.
static void mark_loops(Job *job, const Routine *routine, bool is_called_in_loop, bool *in_loop) {
    Map labels = {0};
    for (size_t at = routine->statements.count; at-- > 0;) {
        if (routine->statements.items[at].kind == STATEMENT_LABEL) {
            *map_slot(job, &labels, routine->statements.items[at].text, 0) =
                &routine->statements.items[at];
        }
    }
    size_t earliest = is_called_in_loop ? 0 : SIZE_MAX;
    for (size_t at = routine->statements.count; at-- > 0;) {
        const Statement *statement = &routine->statements.items[at];
        if (statement_has_role(statement, ROLE_BRANCH)) {
            size_t target = branch_target(routine, &labels, statement);
            earliest = target < earliest ? target : earliest;
        }
        in_loop[at] = earliest <= at;
    }
}

const bool *loops_find(Job *job, const CallTree *tree) {
    bool *in_loop = JOB_NEW(job, bool, tree->statement_count);
    bool *called_in_loop = JOB_NEW(job, bool, tree->instances.count);
    for (size_t i = 0; i < tree->instances.count; i++) {
        const Instance *instance = tree->instances.items[i];
        bool *own = &in_loop[instance->first_statement];
        mark_loops(job, instance->routine, called_in_loop[i], own);
        for (size_t at = 0; at < instance->routine->statements.count; at++) {
            if (instance->callees[at]) {
                called_in_loop[instance->callees[at]->number] |= own[at];
            }
        }
    }
    return in_loop;
}
