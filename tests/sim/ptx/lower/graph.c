// Cuts a function into basic blocks, and orders them.
#include "tests/sim/ptx/lower/graph.h"

static bool may_leave(const Instruction *op) {
    return op->flow == FLOW_JUMP || op->flow == FLOW_RETURN || op->flow == FLOW_EXIT;
}

static void link_block(Builder *builder, BasicBlock *block, const uint32_t *block_of) {
    const Instruction *last = &builder->instructions[block->end - 1];
    block->successors = BUMP_NEW(&builder->scratch, uint32_t, last->target_count + 1);
    if (!may_leave(last) || last->is_guarded) {
        block->successors[block->successor_count++] = block_of[block->end];
    }
    for (uint32_t i = 0; i < last->target_count; i++) {
        block->successors[block->successor_count++] = block_of[last->targets[i]];
    }
}

Graph graph_build(Builder *builder) {
    Graph graph = {0};
    uint32_t *block_of = BUMP_NEW(&builder->scratch, uint32_t, builder->instruction_count);
    BasicBlock *block = NULL;
    for (uint32_t i = 0; i < builder->instruction_count; i++) {
        const Instruction *op = &builder->instructions[i];
        if (!block || op->is_target || may_leave(op - 1)) {
            block = BUMP_APPEND(&builder->scratch, graph.blocks, graph.block_count);
            block->first = i;
        }
        block->end = i + 1;
        block_of[i] = (uint32_t)graph.block_count - 1;
    }
    for (size_t i = 0; i < graph.block_count; i++) {
        link_block(builder, &graph.blocks[i], block_of);
    }
    return graph;
}

// The last in the text of the successors not yet seen, or 0, which is always seen.
static uint32_t last_unseen(const BasicBlock *block, const bool *seen) {
    uint32_t last = 0;
    for (size_t i = 0; i < block->successor_count; i++) {
        uint32_t successor = block->successors[i];
        last = !seen[successor] && successor > last ? successor : last;
    }
    return last;
}

// Reverse postorder. Going first to what is later in the text ranks a loop's exit after its body.
void graph_rank(Builder *builder, const Graph *graph) {
    bool *seen = BUMP_NEW(&builder->scratch, bool, graph->block_count);
    uint32_t *path = BUMP_NEW(&builder->scratch, uint32_t, graph->block_count);
    uint32_t rank = (uint32_t)builder->instruction_count;
    seen[0] = true;
    for (size_t depth = 1; depth > 0;) {
        const BasicBlock *block = &graph->blocks[path[depth - 1]];
        uint32_t next = last_unseen(block, seen);
        if (next) {
            seen[next] = true;
            path[depth++] = next;
            continue;
        }
        for (uint32_t i = block->end; i-- > block->first;) {
            builder->instructions[i].rank = --rank;
        }
        depth--;
    }
}
