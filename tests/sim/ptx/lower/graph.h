// The control-flow graph of a function.
#ifndef FIRSTNAN_SIM_PTX_GRAPH_H
#define FIRSTNAN_SIM_PTX_GRAPH_H

#include "tests/sim/ptx/decode/builder.h"

typedef struct {
    uint32_t first; // instruction
    uint32_t end;
    uint32_t *successors;
    size_t successor_count;
} BasicBlock;

typedef struct {
    BasicBlock *blocks;
    size_t block_count;
} Graph;

Graph graph_build(Builder *builder);

// Ranks instructions so that a join comes after every path into it, wherever nvcc has put them.
void graph_rank(Builder *builder, const Graph *graph);

#endif
