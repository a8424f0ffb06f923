// Finds which branches decide whether a statement runs. A statement depends on a branch if one path
// from the branch surely leads to it, and the other need not.
//
// Post-dominators are found by the iteration of Cooper, Harvey and Kennedy. A path that ends in a
// trap is ignored, so no statement depends on an assertion.
#include "inject/ptx/flow/analysis.h"

enum {
    // This keeps the work linear. If the steps run out, every statement depends on every branch.
    STEPS_PER_BLOCK = 256
};

typedef struct CodeBlock CodeBlock;

struct CodeBlock {
    FlowNode node;
    const Statement *last;
    CodeBlock *successors[2];
    LIST(CodeBlock *) predecessors;
    size_t visited;  // how many predecessors the search from the exit has taken
    size_t rank;     // its post-order number in that search, from 1; 0 if it never exits
    CodeBlock *join; // the first block that every path to the exit passes
};

typedef struct {
    Analysis *analysis;
    const Instance *instance;
    Lineage mask;
    FlowNode entry;
    CodeBlock exit;
    LIST(CodeBlock *) blocks, ranked;
    Map labels;
    size_t steps_left;
} Layout;

static bool ends_block(const Statement *statement) {
    return statement->kind == STATEMENT_INSTRUCTION && statement->opcode->role >= ROLE_BRANCH;
}

static void split_into_blocks(Layout *layout, FlowNode **controls) {
    Job *job = layout->analysis->job;
    const Function *function = layout->instance->function;
    CodeBlock *block = NULL;
    for (size_t at = 0; at < function->statements.count; at++) {
        const Statement *statement = &function->statements.items[at];
        bool is_target = function_jumps_to(function, statement);
        if (!block || is_target || ends_block(block->last)) {
            block = *JOB_APPEND(job, &layout->blocks) = JOB_NEW(job, CodeBlock, 1);
            flow_add_dependence(&layout->analysis->graph, &layout->entry, &block->node,
                                layout->mask);
        }
        if (is_target) {
            *map_slot(job, &layout->labels, statement->text, 0) = block;
        }
        block->last = statement;
        controls[at] = &block->node;
    }
}

// A jump through a table is taken to lead to the next block.
static CodeBlock *jump_target(Layout *layout, const Statement *jump, CodeBlock *next) {
    if (jump->opcode->role != ROLE_BRANCH) {
        return jump->opcode->role == ROLE_TRAP ? NULL : &layout->exit;
    }
    return jump->operands.count == 1 ? map_find(&layout->labels, jump->operands.items->text, 0)
                                     : next;
}

static void link_blocks(Layout *layout) {
    for (size_t i = 0; i < layout->blocks.count; i++) {
        CodeBlock *block = layout->blocks.items[i];
        CodeBlock *next =
            i + 1 < layout->blocks.count ? layout->blocks.items[i + 1] : &layout->exit;
        bool jumps = ends_block(block->last);
        block->successors[0] = !jumps || block->last->guard.symbol ? next : NULL;
        block->successors[1] = jumps ? jump_target(layout, block->last, next) : NULL;
        for (size_t j = 0; j < 2; j++) {
            if (block->successors[j]) {
                *JOB_APPEND(layout->analysis->job, &block->successors[j]->predecessors) = block;
            }
        }
    }
}

static void rank_blocks(Layout *layout) {
    Job *job = layout->analysis->job;
    LIST(CodeBlock *) path = {0};
    *JOB_APPEND(job, &path) = &layout->exit;
    while (path.count) {
        CodeBlock *block = path.items[path.count - 1];
        if (block->visited == block->predecessors.count) {
            *JOB_APPEND(job, &layout->ranked) = block;
            block->rank = layout->ranked.count;
            path.count--;
            continue;
        }
        CodeBlock *earlier = block->predecessors.items[block->visited++];
        if (!earlier->rank && !earlier->visited) {
            *JOB_APPEND(job, &path) = earlier;
        }
    }
}

static bool take_step(Layout *layout) {
    layout->steps_left -= layout->steps_left > 0;
    return layout->steps_left > 0;
}

static CodeBlock *first_common_join(Layout *layout, CodeBlock *a, CodeBlock *b) {
    while (a && b && a != b && take_step(layout)) {
        CodeBlock **earlier = a->rank < b->rank ? &a : &b;
        *earlier = (*earlier)->join;
    }
    return a ? a : b;
}

static CodeBlock *if_placed(CodeBlock *block) {
    return block && block->join ? block : NULL;
}

static void find_joins(Layout *layout) {
    layout->exit.join = &layout->exit;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (size_t i = layout->ranked.count - 1; i-- > 0 && take_step(layout);) {
            CodeBlock *block = layout->ranked.items[i];
            CodeBlock *join = first_common_join(layout, if_placed(block->successors[0]),
                                                if_placed(block->successors[1]));
            has_changed |= join != block->join;
            block->join = join;
        }
    }
}

static void add_decision(Layout *layout, CodeBlock *branch, FlowNode *decided) {
    FlowGraph *graph = &layout->analysis->graph;
    FlowNode *condition =
        analysis_node(layout->analysis, layout->instance, branch->last->guard.symbol);
    flow_add_dependence(graph, condition, decided, layout->mask);
    flow_add_dependence(graph, &branch->node, decided, layout->mask);
}

static void add_decisions(Layout *layout, CodeBlock *branch) {
    for (size_t i = 0; i < 2; i++) {
        CodeBlock *block = if_placed(branch->successors[i]);
        for (; block && block != branch->join && take_step(layout); block = block->join) {
            add_decision(layout, branch, &block->node);
        }
    }
    if (!layout->steps_left) {
        add_decision(layout, branch, &layout->entry);
    }
}

static void follow_instance(Layout *layout, FlowNode **controls) {
    split_into_blocks(layout, controls);
    link_blocks(layout);
    rank_blocks(layout);
    layout->steps_left = STEPS_PER_BLOCK * (layout->blocks.count + 1);
    find_joins(layout);
    for (size_t i = 0; i < layout->blocks.count; i++) {
        CodeBlock *block = layout->blocks.items[i];
        if (block->successors[0] && block->successors[1]) {
            add_decisions(layout, block);
        }
    }
}

FlowNode **control_find(Analysis *analysis, Lineage mask) {
    const CallTree *tree = analysis->tree;
    FlowNode **controls = JOB_NEW(analysis->job, FlowNode *, tree->statement_count);
    Layout *layouts = JOB_NEW(analysis->job, Layout, tree->instances.count);
    for (size_t i = 0; i < tree->instances.count; i++) {
        const Instance *instance = layouts[i].instance = tree->instances.items[i];
        layouts[i].analysis = analysis;
        layouts[i].mask = mask;
        FlowNode **own = &controls[instance->first_statement];
        follow_instance(&layouts[i], own);
        for (size_t at = 0; at < instance->function->statements.count; at++) {
            if (instance->callees[at]) {
                flow_add_dependence(&analysis->graph, own[at],
                                    &layouts[instance->callees[at]->number].entry, mask);
            }
        }
    }
    return controls;
}
