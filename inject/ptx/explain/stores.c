#include "inject/ptx/explain/stores.h"

#include "kernels/probe.h"

_Static_assert(TWIN_FROM_UNSEEN == 1 << PROBE_MAX_INPUTS, "it follows the inputs' bits");

static Lineage lineage_of_value(const Action *store) {
    Lineage all = {0};
    for (size_t i = 0; i < store->transfer->count; i++) {
        all.made_from |= store->transfer->elements[i]->lineage.made_from;
        all.flags |= store->transfer->elements[i]->lineage.flags;
    }
    const Opcode *opcode = store->statement->opcode;
    if (opcode->role != ROLE_STORE && opcode_has(opcode, "add")) {
        all.flags |= LINEAGE_ALTERED | LINEAGE_MAY_OVERFLOW;
    }
    return all;
}

// A device function submits its own taints as it returns, so the kernel's code cannot test them.
static uint32_t find_inputs_of_callees(const Lineages *lineages, const ProbePlan *plan) {
    uint32_t inputs = 0;
    for (size_t i = 0; i < lineages->definitions.actions.count; i++) {
        const Action *action = &lineages->definitions.actions.items[i];
        const Probe *probe = plan->probes[action->position];
        if (probe && !probe->is_store && action->instance->caller) {
            inputs |= 1U << probe->operand;
        }
    }
    return inputs;
}

// Sentinel parts do not follow a value through a shuffle or shared memory. But code that only moves
// values cannot make an Inf, so such a value is either a sentinel or was loaded.
static bool is_chosen_or_passed(const Lineages *lineages, const Action *store, Lineage value) {
    return (value.flags & (LINEAGE_SENTINEL | LINEAGE_MAY_OVERFLOW | LINEAGE_POLE)) ==
               LINEAGE_SENTINEL &&
           !(lineage_of_choice(lineages, store) & LINEAGE_DATA_DEPENDENT);
}

static void explain(const Lineages *lineages, uint32_t inputs_of_callees,
                    Explanation *explanation) {
    const Action *store = explanation->store;
    Lineage value = lineage_of_value(store);
    bool is_narrowed_argument = (value.made_from & FROM_ARGUMENTS) &&
                                (value.flags & LINEAGE_NARROWED) &&
                                !(value.flags & LINEAGE_POS_INF_LITERAL);
    bool may_be_chosen = is_chosen_or_passed(lineages, store, value);
    explanation->chosen_traits = is_narrowed_argument ? TRAIT_NARROWED : 0;
    explanation->other_traits =
        TRAIT_FRESH | (may_be_chosen ? TRAIT_CHOSEN_OR_PASSED : TRAIT_UNCHOSEN) |
        (value.flags & LINEAGE_ALTERED ? TRAIT_ALTERED : 0) |
        (value.flags & LINEAGE_MAY_OVERFLOW ? TRAIT_OVERFLOW : 0) |
        (poles_find_checks(lineages, store, &explanation->pole_checks) ? 0 : TRAIT_POLE);
    explanation->inputs = value.made_from & FROM_INPUTS;
    explanation->may_be_own = !may_be_chosen && !store->instance->caller &&
                              !(value.flags & LINEAGE_FOREIGN) &&
                              !(value.made_from & (FROM_UNSEEN | inputs_of_callees));
}

void stores_explain(Analysis *analysis, ProbePlan *plan, Twin *twin) {
    Job *job = analysis->job;
    Lineages *lineages = JOB_NEW(job, Lineages, 1);
    SentinelParts *parts = JOB_NEW(job, SentinelParts, 1);
    lineage_trace(analysis, plan, twin, lineages);
    sentinel_parts_plan(lineages, plan, twin, parts);
    poles_find(lineages);
    plan->sentinel_parts = parts;
    uint32_t inputs_of_callees = find_inputs_of_callees(lineages, plan);
    for (size_t i = 0; i < lineages->definitions.actions.count; i++) {
        const Action *action = &lineages->definitions.actions.items[i];
        Probe *probe = plan->probes[action->position];
        plan->needs_argument[action->instance->number] |= parts->writers[action->position] != NULL;
        if (probe && probe->is_store) {
            Explanation *explanation = JOB_NEW(job, Explanation, 1);
            explanation->store = action;
            explain(lineages, inputs_of_callees, explanation);
            probe->explanation = explanation;
            TwinOperand *output = &twin->outputs.items[probe->operand];
            output->made_from |= lineage_of_value(action).made_from & (FROM_INPUTS | FROM_UNSEEN);
        }
    }
}
