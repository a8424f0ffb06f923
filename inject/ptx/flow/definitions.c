#include "inject/ptx/flow/definitions.h"

enum {
    MAX_OBJECT_BYTES = 1 << 20,
    MAX_COPIES = 16
};

const Argument *action_results(const Action *action) {
    Role role = action->statement->opcode->role;
    if (role == ROLE_CALL) {
        return statement_call(action->statement).results;
    }
    return role < ROLE_BRANCH ? statement_result(action->statement) : NULL;
}

static const Definition *prepend(Job *job, const Action *action, const Definition *earlier) {
    Definition *definition = JOB_NEW(job, Definition, 1);
    *definition = (Definition){action, earlier};
    return definition;
}

static uint32_t transfer_bytes(const MemoryFlow *transfer) {
    return (uint32_t)transfer->count * transfer->type.bytes;
}

static bool find_place(const MemoryFlow *transfer, PrivatePlace *place) {
    Pointer target = memory_target(transfer);
    *place = (PrivatePlace){target.object, target.offset + transfer->offset};
    return target.reach == REACH_PRIVATE && target.object != OBJECT_ANY &&
           target.offset != OFFSET_ANY && place->offset < MAX_OBJECT_BYTES &&
           transfer->type.bytes <= sizeof(uint64_t) && place->offset % transfer->type.bytes == 0;
}

static void add_store(Job *job, Definitions *definitions, const Action *store) {
    PrivatePlace place;
    bool is_exact = find_place(store->transfer, &place);
    PrivateObject *object = &definitions->objects[place.object];
    if (!is_exact || store->statement->opcode->role != ROLE_STORE) {
        object->has_unknown_store = true;
        return;
    }
    uint32_t end = place.offset + transfer_bytes(store->transfer);
    object->bytes = end > object->bytes ? end : object->bytes;
    object->stores = prepend(job, store, object->stores);
    for (uint32_t at = place.offset; at < end; at += MEMORY_CELL_BYTES) {
        void **cell = map_slot(job, &definitions->cells, NO_NAME, memory_cell(place.object, at));
        *cell = (void *)prepend(job, store, *cell);
    }
}

static void list_actions(const Analysis *analysis, Definitions *definitions) {
    const MemoryAccess *access = analysis->accesses.items;
    for (size_t i = 0; i < analysis->tree->instances.count; i++) {
        const Instance *instance = analysis->tree->instances.items[i];
        for (size_t at = 0; at < instance->function->statements.count; at++) {
            const Statement *statement = &instance->function->statements.items[at];
            if (statement->kind == STATEMENT_INSTRUCTION) {
                *JOB_APPEND(analysis->job, &definitions->actions) =
                    (Action){instance, statement, instance->first_statement + at,
                             statement_accesses_memory(statement) ? access++->transfer : NULL};
            }
        }
    }
}

void definitions_find(const Analysis *analysis, Definitions *definitions) {
    Job *job = analysis->job;
    *definitions =
        (Definitions){.registers = JOB_NEW(job, const Definition *, analysis->tree->symbol_count),
                      .objects = JOB_NEW(job, PrivateObject, analysis->memory.objects.count + 1)};
    list_actions(analysis, definitions);
    for (size_t i = 0; i < definitions->actions.count; i++) {
        const Action *action = &definitions->actions.items[i];
        const Argument *results = action_results(action);
        for (size_t j = 0; results && j < results->terms.count; j++) {
            const Term *term = &results->terms.items[j];
            if (term_is_register(term)) {
                const Definition **latest =
                    &definitions->registers[action->instance->first_symbol + term->symbol->index];
                *latest = prepend(job, action, *latest);
            }
        }
        if (action->transfer && action->transfer->is_store &&
            (memory_target(action->transfer).reach & REACH_PRIVATE)) {
            add_store(job, definitions, action);
        }
    }
}

const Definition *definitions_of(const Definitions *definitions, const Instance *instance,
                                 const Term *term) {
    return term_is_register(term)
               ? definitions->registers[instance->first_symbol + term->symbol->index]
               : NULL;
}

bool definitions_place(const Definitions *definitions, const MemoryFlow *transfer,
                       PrivatePlace *place) {
    if (!find_place(transfer, place) || definitions->objects[OBJECT_ANY].has_unknown_store) {
        return false;
    }
    const PrivateObject *object = &definitions->objects[place->object];
    return !object->has_unknown_store && place->offset + transfer_bytes(transfer) <= object->bytes;
}

const Action *definitions_sole_store(const Definitions *definitions, const MemoryFlow *load) {
    PrivatePlace place;
    const Action *store = NULL;
    if (!definitions_place(definitions, load, &place)) {
        return NULL;
    }
    for (uint32_t at = 0; at < transfer_bytes(load); at += MEMORY_CELL_BYTES) {
        const Definition *cell =
            map_find(&definitions->cells, NO_NAME, memory_cell(place.object, place.offset + at));
        if (!cell || cell->earlier || (store && store != cell->action)) {
            return NULL;
        }
        store = cell->action;
    }
    return store;
}

Original definitions_original(const Definitions *definitions, const Instance *instance,
                              const Term *term) {
    for (int copies = 0; copies < MAX_COPIES; copies++) {
        const Definition *only = definitions_of(definitions, instance, term);
        const Action *copy = only && !only->earlier ? only->action : NULL;
        if (copy && copy->statement->opcode->role == ROLE_LOAD) {
            copy = definitions_sole_store(definitions, copy->transfer);
        }
        const Argument *operands = copy ? copy->statement->operands.items : NULL;
        if (!copy || !opcode_is(copy->statement->opcode, "mov st cvta") ||
            operands[0].terms.count != 1 || operands[1].terms.count != 1) {
            break;
        }
        instance = copy->instance;
        term = operands[1].terms.items;
    }
    return (Original){instance, term};
}
