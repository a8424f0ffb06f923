#include "inject/ptx/plan/loops.h"

// The earliest statement that a branch may lead to.
static size_t branch_target(const Function *function, const Map *labels, const Statement *branch) {
    const Statement *label =
        branch->operands.count == 1 ? map_find(labels, branch->operands.items->text, 0) : NULL;
    return label ? (size_t)(label - function->statements.items) : 0;
}

// A statement can run again only if a later branch leads back to it or beyond.
static void mark_loops(Job *job, const Function *function, bool is_called_in_loop, bool *in_loop) {
    Map labels = {0};
    for (size_t at = function->statements.count; at-- > 0;) {
        if (function->statements.items[at].kind == STATEMENT_LABEL) {
            *map_slot(job, &labels, function->statements.items[at].text, 0) =
                &function->statements.items[at];
        }
    }
    size_t earliest = is_called_in_loop ? 0 : SIZE_MAX;
    for (size_t at = function->statements.count; at-- > 0;) {
        const Statement *statement = &function->statements.items[at];
        if (statement_has_role(statement, ROLE_BRANCH)) {
            size_t target = branch_target(function, &labels, statement);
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
        mark_loops(job, instance->function, called_in_loop[i], own);
        for (size_t at = 0; at < instance->function->statements.count; at++) {
            if (instance->callees[at]) {
                called_in_loop[instance->callees[at]->number] |= own[at];
            }
        }
    }
    return in_loop;
}

// A compare-and-swap loop that has a probe does arithmetic on floats, and waits for no other block.
static bool can_see_other_blocks(const ProbePlan *plan, const MemoryAccess *access) {
    const Opcode *opcode = access->statement->opcode;
    if (opcode->role == ROLE_LOAD) {
        return opcode_has(opcode, "volatile relaxed acquire cv cg");
    }
    if (opcode->role != ROLE_ATOMIC ||
        (plan->probes[analysis_position(access)] && opcode_has(opcode, "cas"))) {
        return false;
    }
    const Symbol *old = statement_result(access->statement)->terms.items->symbol;
    return old && analysis_node(plan->analysis, access->instance, old)->uses;
}

bool loops_may_spin(const ProbePlan *plan, const bool *in_loop) {
    for (size_t i = 0; i < plan->analysis->accesses.count; i++) {
        const MemoryAccess *access = &plan->analysis->accesses.items[i];
        if (in_loop[analysis_position(access)] &&
            (memory_target(access->transfer).reach & REACH_GLOBAL) &&
            can_see_other_blocks(plan, access)) {
            return true;
        }
    }
    return false;
}
