// What the driver cannot say of the program's graphs: where each node was made, and which nodes
// stand for a library call. The graphs themselves are only read.
#ifndef FIRSTNAN_INJECT_GRAPHS_NOTES_H
#define FIRSTNAN_INJECT_GRAPHS_NOTES_H

#include "inject/graphs/topology.h"
#include "inject/program/op.h"

typedef struct {
    CallStack stack;
    CUfunction kernel; // as the program gave it, so perhaps a CUkernel; NULL for other nodes
    CUcontext context;
    uint64_t call; // the ID of the captured call that made it, or 0
} Note;

// A library call that was captured, or a look at a tensor. It is checked behind its anchors.
typedef struct {
    uint64_t id;
    Op op;
    CallStack stack;
    CUcontext context;
    NodeList anchors; // what its stream's next node would have followed
} CapturedCall;

typedef LIST(CapturedCall *) CapturedCalls;

// The calling thread has just added a node, by hand or as the stream's latest. A NULL context is
// the current one.
void notes_add_node(CUgraph graph, CUgraphNode node, CUfunction kernel, CUcontext context);
void notes_add_captured_node(CUstream stream, CUfunction kernel);

// The nodes since the last that has a note are this call's.
void notes_add_captured_call(CUstream stream, const Op *op);

// A library call's operands no longer hold once one of its kernels is changed, or any node that
// it stands on is removed.
void notes_change_kernel(CUgraphNode node, CUfunction kernel, CUcontext context);
void notes_remove_node(CUgraphNode node);

// The driver has made `copy` from `graph`, as a clone or as the child of a node.
void notes_copy(CUgraph copy, CUgraph graph);
void notes_copy_to_child(CUgraphNode node, CUgraph graph);

// The graph is about to be destroyed, or is new and may have the handle of one that was.
void notes_forget(CUgraph graph);
void notes_forget_captured(CUstream stream);

bool notes_find(CUgraph graph, CUgraphNode node, Note *note);

// Copies of the graph's calls, in the order of their capture. False when memory runs out.
bool notes_calls(CUgraph graph, CapturedCalls *calls);
void captured_call_free(CapturedCall *call);

#endif
