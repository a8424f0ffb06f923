#include "inject/ptx/explain/stores.h"

#include "kernels/probe.h"

_Static_assert(TWIN_UNSEEN_SOURCE == 1 << PROBE_MAX_INPUTS, "it follows the inputs' bits");

static Lineage lineage_of_value(const Action *store) {
    Lineage all = {0};
    for (size_t i = 0; i < store->transfer->count; i++) {
        all.sources |= store->transfer->elements[i]->lineage.sources;
        all.traits |= store->transfer->elements[i]->lineage.traits;
    }
    const Opcode *opcode = store->statement->opcode;
    if (opcode->role != ROLE_STORE && opcode_has(opcode, "add")) {
        all.traits |= TRAIT_ALTERED | TRAIT_MAY_OVERFLOW;
    }
    return all;
}

// A device function hands in what it loaded as it returns, so the kernel's own code never knows.
static uint32_t find_inputs_of_callees(const Pedigree *pedigree, const ProbePlan *plan) {
    uint32_t inputs = 0;
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        const Action *action = &pedigree->definitions.actions.items[i];
        const Probe *probe = plan->probes[action->position];
        if (probe && !probe->is_store && action->instance->caller) {
            inputs |= 1U << probe->operand;
        }
    }
    return inputs;
}

// A shuffle or shared memory ends a shadow. But what only moves values cannot make an Inf.
static bool is_chosen_or_passed(const Pedigree *pedigree, const Action *store, Lineage value) {
    return (value.traits & (TRAIT_SENTINEL | TRAIT_MAY_OVERFLOW | TRAIT_POLE)) == TRAIT_SENTINEL &&
           !(lineage_of_choice(pedigree, store) & TRAIT_REGARDS);
}

static void explain(const Pedigree *pedigree, uint32_t inputs_of_callees,
                    Explanation *explanation) {
    const Action *store = explanation->store;
    Lineage value = lineage_of_value(store);
    bool is_narrowed_argument = (value.sources & SOURCE_ARGUMENTS) &&
                                (value.traits & TRAIT_NARROWED) &&
                                !(value.traits & TRAIT_POS_INF_LITERAL);
    bool may_be_chosen = is_chosen_or_passed(pedigree, store, value);
    explanation->chosen_ways = is_narrowed_argument ? WAY_NARROWED : 0;
    explanation->other_ways =
        WAY_FRESH | (may_be_chosen ? WAY_CHOSEN_OR_PASSED : WAY_UNCHOSEN) |
        (value.traits & TRAIT_ALTERED ? WAY_ALTERED : 0) |
        (value.traits & TRAIT_MAY_OVERFLOW ? WAY_OVERFLOW : 0) |
        (poles_find_witnesses(pedigree, store, &explanation->witnesses) ? 0 : WAY_POLE);
    explanation->inputs = value.sources & SOURCE_INPUTS;
    explanation->may_be_own = !may_be_chosen && !store->instance->caller &&
                              !(value.traits & TRAIT_FOREIGN) &&
                              !(value.sources & (SOURCE_UNSEEN | inputs_of_callees));
}

void stores_explain(Analysis *analysis, ProbePlan *plan, Twin *twin) {
    Job *job = analysis->job;
    Pedigree *pedigree = JOB_NEW(job, Pedigree, 1);
    Shadows *shadows = JOB_NEW(job, Shadows, 1);
    lineage_trace(analysis, plan, twin, pedigree);
    shadows_plan(pedigree, plan, twin, shadows);
    poles_find(pedigree);
    plan->shadows = shadows;
    uint32_t inputs_of_callees = find_inputs_of_callees(pedigree, plan);
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        const Action *action = &pedigree->definitions.actions.items[i];
        Probe *probe = plan->probes[action->position];
        plan->needs_argument[action->instance->number] |=
            shadows->writers[action->position] != NULL;
        if (probe && probe->is_store) {
            Explanation *explanation = JOB_NEW(job, Explanation, 1);
            explanation->store = action;
            explain(pedigree, inputs_of_callees, explanation);
            probe->explanation = explanation;
            TwinOperand *output = &twin->outputs.items[probe->operand];
            output->sources |= lineage_of_value(action).sources & (SOURCE_INPUTS | SOURCE_UNSEEN);
        }
    }
}
