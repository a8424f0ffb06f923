#include "inject/ptx/explain/shadows.h"

enum {
    MAX_LOCAL_BYTES = 512, // it comes out of the stack that the program has set for itself
    MAX_ENDING_STEPS = 1 << 22,
    LOCAL_ALIGNMENT = 8
};

typedef struct {
    Job *job;
    Shadows *shadows;
    const Definitions *definitions;
    LIST(const Definition *) unvisited;
    size_t ending_steps;
} Shadower;

static size_t symbol_number(const Instance *instance, const Symbol *symbol) {
    return instance->first_symbol + symbol->index;
}

bool shadows_has(const Shadows *shadows, const Instance *instance, const Term *term) {
    return term_is_register(term) && shadows->of_registers[symbol_number(instance, term->symbol)];
}

ShadowKind shadows_of_operand(const Shadows *shadows, const Action *action, size_t operand,
                              const Term *term) {
    if (!sentinels_pass(&shadows->sentinels, action, operand, term)) {
        return SHADOW_ZERO;
    }
    if (sentinels_is_fixed(&shadows->sentinels, action->instance, term)) {
        return SHADOW_ITSELF;
    }
    return shadows_has(shadows, action->instance, term) ? SHADOW_REGISTER : SHADOW_ZERO;
}

static uint32_t aligned(uint32_t bytes) {
    return (bytes + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
}

bool shadows_place(const Shadows *shadows, const Transfer *transfer, uint32_t *offset) {
    const Definitions *definitions = &shadows->sentinels.pedigree->definitions;
    PrivatePlace place;
    if (!definitions_place(definitions, transfer, &place) || !shadows->object_ends[place.object]) {
        return false;
    }
    *offset = shadows->object_ends[place.object] -
              aligned(definitions->objects[place.object].bytes) + place.offset;
    return true;
}

static bool has_regard(const Shadower *shadower, const Action *action) {
    return lineage_of_choice(shadower->shadows->sentinels.pedigree, action) & TRAIT_REGARDS;
}

static bool moves_fixed_sentinel(const Shadower *shadower, const Action *action) {
    const Statement *statement = action->statement;
    return opcode_is(statement->opcode, "mov") &&
           shadows_of_operand(shadower->shadows, action, 1,
                              statement->operands.items[1].terms.items) == SHADOW_ITSELF;
}

// In `r = -INFINITY; if (x != 0) r = f(x);` the literal is set blindly, but kept with regard.
static void end_at_tests(Shadower *shadower, const Definition *last, const Symbol *symbol) {
    const Pedigree *pedigree = shadower->shadows->sentinels.pedigree;
    const Action *set = NULL;
    const Action *replaced = NULL;
    for (const Definition *each = last; each; each = each->earlier) {
        set = moves_fixed_sentinel(shadower, each->action) ? each->action : set;
        replaced = !replaced && has_regard(shadower, each->action) ? each->action : replaced;
    }
    for (const Action *action = set;
         set && replaced && action <= replaced && ++shadower->ending_steps < MAX_ENDING_STEPS;
         action++) {
        if (lineage_of(pedigree, action->instance, &action->statement->guard).traits &
            TRAIT_REGARDS) {
            *JOB_APPEND(shadower->job, &shadower->shadows->ended[action->position]) = symbol;
        }
    }
}

// A call sets the registers that are a function's parameters, and no shadow with them.
static bool can_have_shadow(const Instance *instance, const Symbol *symbol) {
    const Routine *routine = instance->routine;
    return symbol->index >= routine->results.count + routine->params.count &&
           symbol->type.bytes >= 2 && symbol->type.bytes <= sizeof(uint64_t);
}

static void need_register(Shadower *shadower, const Action *action, size_t operand,
                          const Term *term) {
    Shadows *shadows = shadower->shadows;
    const Definition *last = definitions_of(shadower->definitions, action->instance, term);
    if (last && can_have_shadow(action->instance, term->symbol) &&
        sentinels_pass(&shadows->sentinels, action, operand, term) &&
        shadows_of_operand(shadows, action, operand, term) == SHADOW_ZERO) {
        shadows->of_registers[symbol_number(action->instance, term->symbol)] = true;
        *JOB_APPEND(shadower->job, &shadower->unvisited) = last;
        end_at_tests(shadower, last, term->symbol);
    }
}

static void need_object(Shadower *shadower, const Transfer *load) {
    Shadows *shadows = shadower->shadows;
    PrivatePlace place;
    if (!definitions_place(shadower->definitions, load, &place) ||
        shadows->object_ends[place.object]) {
        return;
    }
    const PrivateObject *object = &shadower->definitions->objects[place.object];
    if (shadows->local_bytes + object->bytes <= MAX_LOCAL_BYTES) {
        shadows->local_bytes += aligned(object->bytes);
        shadows->object_ends[place.object] = shadows->local_bytes;
        *JOB_APPEND(shadower->job, &shadower->unvisited) = object->stores;
    }
}

static void visit(Shadower *shadower, const Action *action) {
    const Statement *statement = action->statement;
    if (shadower->shadows->writers[action->position]) {
        return;
    }
    shadower->shadows->writers[action->position] = action;
    if (statement->opcode->role == ROLE_LOAD) {
        need_object(shadower, action->transfer);
    }
    for (size_t i = 1; i < statement->operands.count; i++) {
        for (size_t j = 0; j < statement->operands.items[i].terms.count; j++) {
            need_register(shadower, action, i, &statement->operands.items[i].terms.items[j]);
        }
    }
}

static void need_stored_values(Shadower *shadower, const Action *store) {
    const Argument *value = statement_value(store->statement);
    for (size_t i = 0; i < value->terms.count; i++) {
        if (store->transfer->elements[i]->lineage.traits & TRAIT_PICKED) {
            need_register(shadower, store, 1, &value->terms.items[i]);
        }
    }
}

void shadows_plan(const Pedigree *pedigree, const ProbePlan *plan, const Twin *twin,
                  Shadows *shadows) {
    const Analysis *analysis = pedigree->analysis;
    Job *job = analysis->job;
    *shadows = (Shadows){.of_registers = JOB_NEW(job, bool, analysis->tree->symbol_count),
                         .writers = JOB_NEW(job, const Action *, analysis->tree->statement_count),
                         .ended = JOB_NEW(job, ShadowedRegisters, analysis->tree->statement_count),
                         .object_ends = JOB_NEW(job, uint32_t, analysis->memory.objects.count + 1)};
    sentinels_find(pedigree, twin, &shadows->sentinels);
    Shadower shadower = {.job = job, .shadows = shadows, .definitions = &pedigree->definitions};
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        const Action *action = &pedigree->definitions.actions.items[i];
        if (plan->probes[action->position] && action->statement->opcode->role == ROLE_STORE) {
            need_stored_values(&shadower, action);
        }
    }
    while (shadower.unvisited.count) {
        const Definition *each = shadower.unvisited.items[--shadower.unvisited.count];
        for (; each; each = each->earlier) {
            visit(&shadower, each->action);
        }
    }
    if (shadower.ending_steps >= MAX_ENDING_STEPS) {
        job_refuse(job, "its PTX is too large to analyse");
    }
}
