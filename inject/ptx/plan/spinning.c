#include "inject/ptx/plan/spinning.h"

// A loop of compare-and-swaps that has a probe is arithmetic on floats, and waits for nobody.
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

bool spinning_is_possible(const ProbePlan *plan, const bool *in_loop) {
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
