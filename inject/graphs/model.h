// A model is what one of the program's executable graphs would run now. The driver has no query for
// that, so firstnan keeps a clone of the graph and repeats each edit on it.
#ifndef FIRSTNAN_INJECT_GRAPHS_MODEL_H
#define FIRSTNAN_INJECT_GRAPHS_MODEL_H

#include "inject/graphs/notes.h"
#include "inject/program/kernels.h"

typedef struct Model Model;

typedef struct {
    CUgraphNode name; // by which the program edits it, or NULL if that is not known
    CUgraphNode own;  // in the clone
    Note note;
    const Kernel *kernel; // NULL for other types of node
    Model *child;
    bool is_disabled;
} ModelNode;

struct Model {
    Topology topology; // of the program's graph, which may be gone
    ModelNode *nodes;
    CapturedCalls calls; // an entry is NULL once an edit has made it untrue
    CUgraph clone;       // NULL if there is a refusal
    const char *refusal; // why the graph cannot be cloned
};

// `stack` is used for any node that has no note. Returns NULL if the graph could not be read.
Model *model_read(CUgraph graph, const CallStack *stack);
void model_free(Model *model);

// Call this when the clones' context has ended, which may have destroyed them.
void model_forget_clones(Model *model);

// These repeat an edit that the driver has accepted, and return false if they could not.
bool model_update(Model **model, CUgraph graph, const CallStack *stack);
bool model_set(Model *model, CUgraphNode name, const CUgraphNodeParams *params);
bool model_enable(Model *model, CUgraphNode name, bool is_enabled);

// The CUfunction or CUkernel that a kernel node is given, and the context if that is given too.
CUfunction kernel_of_params(const CUDA_KERNEL_NODE_PARAMS_v3 *params);
CUcontext context_of_params(const CUDA_KERNEL_NODE_PARAMS_v3 *params);

#endif
