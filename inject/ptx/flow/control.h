// Finds which branches decide whether a statement runs: it depends on a branch if one way from
// there surely leads to it, and the other need not.
#ifndef FIRSTNAN_INJECT_PTX_FLOW_CONTROL_H
#define FIRSTNAN_INJECT_PTX_FLOW_CONTROL_H

#include "inject/ptx/flow/analysis.h"

// A node for each of the tree's statements, which gets `mask` of the lineage of those branches'
// conditions, in its own function and in the callers.
FlowNode **control_find(Analysis *analysis, Lineage mask);

#endif
