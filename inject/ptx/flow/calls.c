#include "inject/ptx/flow/calls.h"

typedef struct {
    Job *job;
    const ModuleOutline *outline;
    CallTree *tree;
    Map functions, externals, opcodes;
    size_t weight, text;
} Expander;

static Instance *add_instance(Expander *expander, const Item *item) {
    Job *job = expander->job;
    CallTree *tree = expander->tree;
    void **slot = map_slot(job, &expander->functions, item->name, 0);
    if (!*slot) {
        *slot = function_read(job, expander->outline, item, &expander->opcodes);
        *JOB_APPEND(job, &tree->functions) = *slot;
    }
    const Function *function = *slot;
    expander->weight += function->weight + 1;
    expander->text += slice_between(item->lead.start, slice_end(item->body)).length;
    if (expander->weight > CALLS_MAX_WEIGHT || expander->text > CALLS_MAX_TEXT) {
        job_refuse(job, "it is too large, with the functions that it calls");
    }
    Instance *instance = JOB_NEW(job, Instance, 1);
    *instance = (Instance){.number = (uint32_t)tree->instances.count,
                           .function = function,
                           .callees = JOB_NEW(job, Instance *, function->statements.count),
                           .first_symbol = tree->symbol_count,
                           .first_statement = tree->statement_count};
    tree->symbol_count += function->symbols.count;
    tree->statement_count += function->statements.count;
    *JOB_APPEND(job, &tree->instances) = instance;
    return instance;
}

static void add_external(Expander *expander, const Item *item) {
    if (slice_starts_with(item->name, "__cudaCDP") || slice_starts_with(item->name, "cudaLaunch") ||
        slice_starts_with(item->name, "cudaGetParameterBuffer")) {
        job_refuse(expander->job, "it launches kernels from the device");
    }
    if (!slice_among(item->name, "vprintf __assertfail malloc free")) {
        job_refuse(expander->job, "it calls `%.*s`, which is outside its module",
                   SLICE_BRIEF(item->name));
    }
    void **slot = map_slot(expander->job, &expander->externals, item->name, 0);
    if (!*slot) {
        *slot = expander;
        *JOB_APPEND(expander->job, &expander->tree->externals) = item;
    }
}

static size_t list_length(const Argument *list) {
    return list ? list->terms.count : 0;
}

static Instance *find_or_add_callee(Expander *expander, const Instance *caller, const Item *item,
                                    Place place) {
    size_t depth = 0;
    for (const Instance *outer = caller; outer; outer = outer->caller) {
        if (outer->function->item == item) {
            return expander->tree->instances.items[outer->number];
        }
        if (++depth > CALLS_MAX_DEPTH) {
            job_refuse(expander->job, "its calls are nested too deeply");
        }
    }
    Instance *callee = add_instance(expander, item);
    callee->caller = caller;
    callee->place = place_choose(place, caller->place);
    return callee;
}

static Instance *follow_call(Expander *expander, const Instance *caller, const Statement *call) {
    CallParts parts = statement_call(call);
    const Item *item = parts.callee->symbol ? parts.callee->symbol->item : NULL;
    if (!item || item->kind != ITEM_FUNCTION) {
        job_refuse(expander->job, "it calls through a function pointer");
    }
    if (!item->body.length) {
        add_external(expander, item);
        return NULL;
    }
    Instance *callee = find_or_add_callee(expander, caller, item, call->place);
    if (list_length(parts.arguments) != callee->function->params.count ||
        list_length(parts.results) != callee->function->results.count) {
        job_refuse(expander->job, "its call of `%.*s` does not match that function",
                   SLICE_BRIEF(item->name));
    }
    return callee;
}

void calls_expand(Job *job, const ModuleOutline *outline, const Item *kernel, CallTree *tree) {
    Expander expander = {.job = job, .outline = outline, .tree = tree};
    add_instance(&expander, kernel);
    for (size_t i = 0; i < tree->instances.count; i++) {
        Instance *instance = tree->instances.items[i];
        for (size_t at = 0; at < instance->function->statements.count; at++) {
            const Statement *statement = &instance->function->statements.items[at];
            if (statement_has_role(statement, ROLE_CALL)) {
                instance->callees[at] = follow_call(&expander, instance, statement);
            } else if (statement_has_role(statement, ROLE_EXIT) && instance->caller) {
                job_refuse(job, "it ends its threads inside a device function");
            }
        }
    }
}
