#include "inject/ptx/explain/sentinel_parts.h"

enum {
    MAX_LOCAL_BYTES = 512, // it comes out of the stack that the program has set for itself
    MAX_ENDING_STEPS = 1 << 22,
    LOCAL_ALIGNMENT = 8
};

typedef struct {
    Job *job;
    SentinelParts *parts;
    const Definitions *definitions;
    LIST(const Definition *) unvisited;
    size_t ending_steps;
} PartPlanner;

static size_t symbol_number(const Instance *instance, const Symbol *symbol) {
    return instance->first_symbol + symbol->index;
}

bool sentinel_parts_has(const SentinelParts *parts, const Instance *instance, const Term *term) {
    return term_is_register(term) && parts->of_registers[symbol_number(instance, term->symbol)];
}

PartKind sentinel_parts_of_operand(const SentinelParts *parts, const Action *action, size_t operand,
                                   const Term *term) {
    if (!sentinels_pass(&parts->sentinels, action, operand, term)) {
        return PART_ZERO;
    }
    if (sentinels_is_fixed(&parts->sentinels, action->instance, term)) {
        return PART_ITSELF;
    }
    return sentinel_parts_has(parts, action->instance, term) ? PART_REGISTER : PART_ZERO;
}

static uint32_t aligned(uint32_t bytes) {
    return (bytes + LOCAL_ALIGNMENT - 1) / LOCAL_ALIGNMENT * LOCAL_ALIGNMENT;
}

bool sentinel_parts_place(const SentinelParts *parts, const MemoryFlow *transfer,
                          uint32_t *offset) {
    const Definitions *definitions = &parts->sentinels.lineages->definitions;
    PrivatePlace place;
    if (!definitions_place(definitions, transfer, &place) || !parts->object_ends[place.object]) {
        return false;
    }
    *offset = parts->object_ends[place.object] - aligned(definitions->objects[place.object].bytes) +
              place.offset;
    return true;
}

static bool is_data_dependent(const PartPlanner *planner, const Action *action) {
    return lineage_of_choice(planner->parts->sentinels.lineages, action) & LINEAGE_DATA_DEPENDENT;
}

static bool moves_fixed_sentinel(const PartPlanner *planner, const Action *action) {
    const Statement *statement = action->statement;
    return opcode_is(statement->opcode, "mov") &&
           sentinel_parts_of_operand(planner->parts, action, 1,
                                     statement->operands.items[1].terms.items) == PART_ITSELF;
}

// In `r = -INFINITY; if (x != 0) r = f(x);` the literal is always set, but the data decide whether
// it is kept. So it stops being a sentinel at that test.
static void end_at_tests(PartPlanner *planner, const Definition *last, const Symbol *symbol) {
    const Lineages *lineages = planner->parts->sentinels.lineages;
    const Action *set = NULL;
    const Action *replaced = NULL;
    for (const Definition *each = last; each; each = each->earlier) {
        set = moves_fixed_sentinel(planner, each->action) ? each->action : set;
        replaced = !replaced && is_data_dependent(planner, each->action) ? each->action : replaced;
    }
    for (const Action *action = set;
         set && replaced && action <= replaced && ++planner->ending_steps < MAX_ENDING_STEPS;
         action++) {
        if (lineage_of(lineages, action->instance, &action->statement->guard).flags &
            LINEAGE_DATA_DEPENDENT) {
            *JOB_APPEND(planner->job, &planner->parts->ended[action->position]) = symbol;
        }
    }
}

// A function's parameters and results get no sentinel part, since a call would not pass it along.
static bool can_have_sentinel_part(const Instance *instance, const Symbol *symbol) {
    const Function *function = instance->function;
    return symbol->index >= function->results.count + function->params.count &&
           symbol->type.bytes >= 2 && symbol->type.bytes <= sizeof(uint64_t);
}

static void need_register(PartPlanner *planner, const Action *action, size_t operand,
                          const Term *term) {
    SentinelParts *parts = planner->parts;
    const Definition *last = definitions_of(planner->definitions, action->instance, term);
    if (last && can_have_sentinel_part(action->instance, term->symbol) &&
        sentinels_pass(&parts->sentinels, action, operand, term) &&
        sentinel_parts_of_operand(parts, action, operand, term) == PART_ZERO) {
        parts->of_registers[symbol_number(action->instance, term->symbol)] = true;
        *JOB_APPEND(planner->job, &planner->unvisited) = last;
        end_at_tests(planner, last, term->symbol);
    }
}

static void need_object(PartPlanner *planner, const MemoryFlow *load) {
    SentinelParts *parts = planner->parts;
    PrivatePlace place;
    if (!definitions_place(planner->definitions, load, &place) ||
        parts->object_ends[place.object]) {
        return;
    }
    const PrivateObject *object = &planner->definitions->objects[place.object];
    if (parts->local_bytes + object->bytes <= MAX_LOCAL_BYTES) {
        parts->local_bytes += aligned(object->bytes);
        parts->object_ends[place.object] = parts->local_bytes;
        *JOB_APPEND(planner->job, &planner->unvisited) = object->stores;
    }
}

static void visit(PartPlanner *planner, const Action *action) {
    const Statement *statement = action->statement;
    if (planner->parts->writers[action->position]) {
        return;
    }
    planner->parts->writers[action->position] = action;
    if (statement->opcode->role == ROLE_LOAD) {
        need_object(planner, action->transfer);
    }
    for (size_t i = 1; i < statement->operands.count; i++) {
        for (size_t j = 0; j < statement->operands.items[i].terms.count; j++) {
            need_register(planner, action, i, &statement->operands.items[i].terms.items[j]);
        }
    }
}

static void need_stored_values(PartPlanner *planner, const Action *store) {
    const Argument *value = statement_value(store->statement);
    for (size_t i = 0; i < value->terms.count; i++) {
        if (store->transfer->elements[i]->lineage.flags & LINEAGE_PICKED) {
            need_register(planner, store, 1, &value->terms.items[i]);
        }
    }
}

void sentinel_parts_plan(const Lineages *lineages, const ProbePlan *plan, const Twin *twin,
                         SentinelParts *parts) {
    const Analysis *analysis = lineages->analysis;
    Job *job = analysis->job;
    *parts =
        (SentinelParts){.of_registers = JOB_NEW(job, bool, analysis->tree->symbol_count),
                        .writers = JOB_NEW(job, const Action *, analysis->tree->statement_count),
                        .ended = JOB_NEW(job, RegisterList, analysis->tree->statement_count),
                        .object_ends = JOB_NEW(job, uint32_t, analysis->memory.objects.count + 1)};
    sentinels_find(lineages, twin, &parts->sentinels);
    PartPlanner planner = {.job = job, .parts = parts, .definitions = &lineages->definitions};
    for (size_t i = 0; i < lineages->definitions.actions.count; i++) {
        const Action *action = &lineages->definitions.actions.items[i];
        if (plan->probes[action->position] && action->statement->opcode->role == ROLE_STORE) {
            need_stored_values(&planner, action);
        }
    }
    while (planner.unvisited.count) {
        const Definition *each = planner.unvisited.items[--planner.unvisited.count];
        for (; each; each = each->earlier) {
            visit(&planner, each->action);
        }
    }
    if (planner.ending_steps >= MAX_ENDING_STEPS) {
        job_refuse(job, "its PTX is too large to analyse");
    }
}
