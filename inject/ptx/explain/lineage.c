#include "inject/ptx/explain/lineage.h"

#include "inject/ptx/flow/control.h"
#include "inject/ptx/plan/typing.h"

static const Lineage DERIVED = {UINT32_MAX, TRAITS_DERIVED};
static const Lineage CHOICE = {0, TRAIT_REGARDS | TRAIT_EQUALITY};
static const Lineage UNSEEN = {SOURCE_UNSEEN, TRAIT_VARIABLE | TRAIT_FOREIGN};

static FlowNode *node_of(const Pedigree *pedigree, const Instance *instance, const Term *term) {
    return term_is_register(term) ? analysis_node(pedigree->analysis, instance, term->symbol)
                                  : NULL;
}

Lineage lineage_of(const Pedigree *pedigree, const Instance *instance, const Term *term) {
    const FlowNode *node = node_of(pedigree, instance, term);
    return node ? node->lineage : (Lineage){0};
}

// What it stores, or NULL if it is no plain store.
static const Transfer *store_of(const Action *action) {
    return action->statement->opcode->role == ROLE_STORE ? action->transfer : NULL;
}

static size_t result_count(const Action *action) {
    const Argument *results = action_results(action);
    const Transfer *store = store_of(action);
    if (store) {
        return store->count;
    }
    return results ? results->terms.count : 0;
}

// A store's results are its elements, of which only literals have a node to themselves.
static FlowNode *result_node(const Pedigree *pedigree, const Action *action, size_t index) {
    const Transfer *store = store_of(action);
    if (store) {
        bool is_literal = !statement_value(action->statement)->terms.items[index].symbol;
        return is_literal ? store->elements[index] : NULL;
    }
    return node_of(pedigree, action->instance, &action_results(action)->terms.items[index]);
}

Lineage lineage_of_results(const Pedigree *pedigree, const Action *action) {
    Lineage all = {0};
    for (size_t i = 0; i < result_count(action); i++) {
        const FlowNode *node = result_node(pedigree, action, i);
        if (node) {
            all = (Lineage){all.sources | node->lineage.sources, all.traits | node->lineage.traits};
        }
    }
    return all;
}

void lineage_add_to_results(const Pedigree *pedigree, const Action *action, Lineage lineage) {
    for (size_t i = 0; i < result_count(action); i++) {
        FlowNode *node = result_node(pedigree, action, i);
        if (node) {
            flow_spread_lineage(&pedigree->analysis->graph, node, lineage);
        }
    }
}

static void depend_on(const Pedigree *pedigree, const Action *action, FlowNode *from,
                      Lineage mask) {
    for (size_t i = 0; from && i < result_count(action); i++) {
        FlowNode *node = result_node(pedigree, action, i);
        if (node) {
            flow_add_dependence(&pedigree->analysis->graph, from, node, mask);
        }
    }
}

void lineage_pass_to_results(const Pedigree *pedigree, const Action *action, const Term *from,
                             Lineage mask) {
    depend_on(pedigree, action, node_of(pedigree, action->instance, from), mask);
}

// The predicate of a `selp`, or NULL.
static const Term *selector(const Statement *statement) {
    bool selects = opcode_is(statement->opcode, "selp") && statement->operands.count == 4;
    return selects ? statement->operands.items[3].terms.items : NULL;
}

uint32_t lineage_of_choice(const Pedigree *pedigree, const Action *action) {
    const Term *predicate = selector(action->statement);
    return pedigree->controls[action->position]->lineage.traits |
           lineage_of(pedigree, action->instance, &action->statement->guard).traits |
           (predicate ? lineage_of(pedigree, action->instance, predicate).traits : 0);
}

// The kernel's parameters are the first objects.
bool lineage_loads_argument(const Pedigree *pedigree, const Action *action) {
    if (action->statement->opcode->role != ROLE_LOAD) {
        return false;
    }
    Pointer target = memory_target(action->transfer);
    return target.reach == REACH_PRIVATE && target.object != OBJECT_ANY &&
           target.object <= pedigree->analysis->tree->instances.items[0]->routine->params.count;
}

bool lineage_is_used_as_float(const FlowNode *element) {
    return (element->uses & KIND_FORMATS) || (element->facts.source & KIND_COPIED);
}

// The instruction's operands meet in one node, so that many of them and many results stay cheap.
static void connect_operands(const Pedigree *pedigree, const Action *action) {
    Analysis *analysis = pedigree->analysis;
    const Statement *statement = action->statement;
    bool is_block_move = statement->opcode->role == ROLE_SHARED_BLOCK;
    FlowNode *meeting = JOB_NEW(analysis->job, FlowNode, 1);
    for (size_t i = 1; i < statement->operands.count; i++) {
        const Argument *operand = &statement->operands.items[i];
        for (size_t j = 0; operand->shape != SHAPE_ADDRESS && j < operand->terms.count; j++) {
            const Term *term = &operand->terms.items[j];
            if (term_is_register(term)) {
                flow_add_dependence(&analysis->graph, node_of(pedigree, action->instance, term),
                                    meeting, term == selector(statement) ? CHOICE : DERIVED);
            }
        }
    }
    if (is_block_move && result_count(action)) {
        flow_add_dependence(&analysis->graph, &analysis->memory.shared.all, meeting, DERIVED);
    } else if (is_block_move) {
        flow_add_dependence(&analysis->graph, meeting, &analysis->memory.shared.written, DERIVED);
    }
    depend_on(pedigree, action, meeting, DERIVED);
}

// Values pass through memory and calls along the edges that the graph already has.
static void connect(const Pedigree *pedigree, const Action *action) {
    const Transfer *transfer = action->transfer;
    FlowNode *control = pedigree->controls[action->position];
    depend_on(pedigree, action, control, CHOICE);
    lineage_pass_to_results(pedigree, action, &action->statement->guard, CHOICE);
    if (!transfer && action->statement->opcode->role < ROLE_CALL) {
        connect_operands(pedigree, action);
    } else if (transfer && transfer->is_store) {
        Pointer target = pointer_within(&transfer->watcher.seen, REACH_PRIVATE);
        target.offset += target.offset == OFFSET_ANY ? 0 : transfer->offset;
        memory_store(&pedigree->analysis->memory, &target, control,
                     (unsigned)transfer->count * transfer->type.bytes);
    }
}

static Lineage born_by_load(const ProbePlan *plan, const Action *action) {
    Pointer target = memory_target(action->transfer);
    const Probe *probe = plan->probes[action->position];
    Lineage born = {0, target.reach == REACH_PRIVATE ? 0 : TRAIT_VARIABLE};
    born.traits |= target.reach & REACH_SHARED ? TRAIT_FOREIGN : 0;
    FloatFormat format;
    if (probe) {
        born.sources = 1U << probe->operand;
    } else if ((target.reach & REACH_GLOBAL) && target.pointee != KIND_LITERAL &&
               typing_of_load(action->transfer, &format) != CONTENT_OTHER) {
        born.sources = SOURCE_UNSEEN;
    }
    return born;
}

static void seed_arguments(const Pedigree *pedigree, const Transfer *transfer) {
    Pointer target = memory_target(transfer);
    for (size_t i = 0; i < transfer->count; i++) {
        size_t word = (target.offset + transfer->offset + i * transfer->type.bytes) / sizeof(float);
        Lineage argument = {SOURCE_FIRST_ARGUMENT << (target.object + word) % SOURCE_ARGUMENT_BITS,
                            0};
        flow_spread_lineage(&pedigree->analysis->graph, transfer->elements[i],
                            lineage_is_used_as_float(transfer->elements[i])
                                ? argument
                                : (Lineage){0, TRAIT_VARIABLE});
    }
}

static bool is_narrowing(ScalarType to, ScalarType from) {
    return to.format != from.format && to.format != FORMAT_F64 &&
           (to.format != FORMAT_F32 || from.format == FORMAT_F64);
}

static Lineage born_by_conversion(const Action *action) {
    ScalarType to = opcode_operand_type(action->statement->opcode, 0);
    ScalarType from = opcode_operand_type(action->statement->opcode, 1);
    if (to.kind != SCALAR_FLOAT) {
        return (Lineage){0, to.kind == from.kind ? 0 : TRAIT_VARIABLE};
    }
    if (from.kind == SCALAR_FLOAT) {
        return (Lineage){0, is_narrowing(to, from) ? TRAIT_NARROWED | TRAIT_MAY_OVERFLOW : 0};
    }
    return (Lineage){SOURCE_FIRST_CONVERSION << action->position % SOURCE_CONVERSION_BITS,
                     TRAIT_VARIABLE | TRAIT_ALTERED |
                         (format_scalar_bytes(to.format) < sizeof(float) ? TRAIT_MAY_OVERFLOW : 0)};
}

static Lineage born_by_computing(const Opcode *opcode) {
    if (opcode_is(opcode, "mma wgmma wmma movmatrix")) {
        return (Lineage){UNSEEN.sources, UNSEEN.traits | TRAIT_ALTERED | TRAIT_MAY_OVERFLOW};
    }
    Lineage born = {0, TRAIT_VARIABLE | (opcode_is(opcode, "redux") ? TRAIT_FOREIGN : 0)};
    if (opcode->types[0].kind != SCALAR_FLOAT) {
        return born;
    }
    if (opcode_is(opcode, "setp set testp")) {
        born.traits |= opcode_has(opcode, "eq ne equ neu") ? TRAIT_EQUALITY : 0;
    } else {
        born.traits |= TRAIT_ALTERED;
        born.traits |=
            opcode_is(opcode, "add sub mul mad fma div rcp ex2") ? TRAIT_MAY_OVERFLOW : 0;
    }
    return born;
}

static Lineage born_by_copying(const Statement *statement) {
    if (opcode_is(statement->opcode, "shfl")) {
        return (Lineage){0, TRAIT_VARIABLE | TRAIT_FOREIGN};
    }
    const Term *source = statement->operands.items[1].terms.items;
    bool is_plain = source->kind == TERM_NUMBER || term_is_register(source);
    return (Lineage){0, is_plain && !opcode_is(statement->opcode, "slct") ? 0 : TRAIT_VARIABLE};
}

static Lineage born_by(const ProbePlan *plan, const Action *action) {
    switch (action->statement->opcode->role) {
    case ROLE_LOAD:
        return born_by_load(plan, action);
    case ROLE_STORE:
        return (Lineage){0};
    case ROLE_COPY:
        return born_by_copying(action->statement);
    case ROLE_CONVERT:
        return born_by_conversion(action);
    case ROLE_COMPUTE:
        return born_by_computing(action->statement->opcode);
    case ROLE_HIDDEN_LOAD:
        return UNSEEN;
    case ROLE_ATOMIC:
        return plan->probes[action->position] ? UNSEEN : (Lineage){0, UNSEEN.traits};
    case ROLE_SHARED_BLOCK:
        return (Lineage){0, UNSEEN.traits};
    default:
        return (Lineage){0, TRAIT_VARIABLE};
    }
}

static bool is_same_buffer(const TwinOperand *a, const TwinOperand *b) {
    return a->base == b->base && a->index == b->index && a->offset == b->offset;
}

// What is stored is made from these, or takes their place.
static uint32_t find_transformed(const Pedigree *pedigree, const ProbePlan *plan,
                                 const Twin *twin) {
    uint32_t sources = 0;
    for (size_t i = 0; i < pedigree->definitions.actions.count; i++) {
        const Action *action = &pedigree->definitions.actions.items[i];
        const Probe *probe = plan->probes[action->position];
        for (size_t j = 0; probe && probe->is_store && j < action->transfer->count; j++) {
            sources |= action->transfer->elements[j]->lineage.sources;
        }
    }
    for (size_t i = 0; i < twin->inputs.count; i++) {
        for (size_t j = 0; j < twin->outputs.count; j++) {
            sources |= (uint32_t)is_same_buffer(&twin->inputs.items[i], &twin->outputs.items[j])
                       << i;
        }
    }
    return sources;
}

void lineage_trace(Analysis *analysis, const ProbePlan *plan, const Twin *twin,
                   Pedigree *pedigree) {
    *pedigree = (Pedigree){.analysis = analysis, .controls = control_find(analysis, CHOICE)};
    definitions_find(analysis, &pedigree->definitions);
    const Action *actions = pedigree->definitions.actions.items;
    size_t count = pedigree->definitions.actions.count;
    for (size_t i = 0; i < count; i++) {
        connect(pedigree, &actions[i]);
    }
    flow_spread_facts(&analysis->graph);
    if (analysis->has_hidden_loads) {
        flow_spread_lineage(&analysis->graph, &analysis->memory.shared.written, UNSEEN);
    }
    for (size_t i = 0; i < count; i++) {
        lineage_add_to_results(pedigree, &actions[i], born_by(plan, &actions[i]));
        if (lineage_loads_argument(pedigree, &actions[i])) {
            seed_arguments(pedigree, actions[i].transfer);
        }
    }
    uint32_t transformed = find_transformed(pedigree, plan, twin);
    for (size_t i = 0; i < count; i++) {
        if (opcode_is(actions[i].statement->opcode, "setp set testp") &&
            (lineage_of_results(pedigree, &actions[i]).sources & transformed)) {
            lineage_add_to_results(pedigree, &actions[i], (Lineage){0, TRAIT_REGARDS});
        }
    }
}
