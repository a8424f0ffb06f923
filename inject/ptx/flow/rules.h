// What each kind of instruction adds to the data-flow graph.
#ifndef FIRSTNAN_INJECT_PTX_FLOW_RULES_H
#define FIRSTNAN_INJECT_PTX_FLOW_RULES_H

#include "inject/ptx/flow/analysis.h"

void rules_apply(Analysis *analysis, const Instance *instance);

#endif
