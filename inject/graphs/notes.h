// What the driver cannot tell about the program's graphs: where each node was created, and which
// nodes belong to a library call. The graphs themselves are only read.
#ifndef FIRSTNAN_INJECT_GRAPHS_NOTES_H
#define FIRSTNAN_INJECT_GRAPHS_NOTES_H

#include "inject/graphs/topology.h"
#include "inject/program/op.h"

typedef struct {
    CallStack stack;
    CUfunction kernel; // as the program gave it, so perhaps a CUkernel; NULL for other nodes
    CUcontext context;
    uint64_t call; // the ID of the captured library call that added this node, or 0
} Note;

// A library call or a firstnan_check that was captured. Its anchors are the last nodes of its
// stream, and its scan goes behind them.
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

// Assigns to this call all the nodes since the last one that has a note.
void notes_add_captured_call(CUstream stream, const Op *op);

// A library call is forgotten when one of its kernels is changed, or when one of its nodes or
// anchors is removed, since its operands may no longer be right.
void notes_change_kernel(CUgraphNode node, CUfunction kernel, CUcontext context);
void notes_remove_node(CUgraphNode node);

// The driver has made `copy` from `graph`, as a clone or as the child of a node.
void notes_copy(CUgraph copy, CUgraph graph);
void notes_copy_to_child(CUgraphNode node, CUgraph graph);

// Call these when a graph is about to be destroyed, or is new and may have the handle of a
// destroyed one.
void notes_forget(CUgraph graph);
void notes_forget_captured(CUstream stream);

bool notes_find(CUgraph graph, CUgraphNode node, Note *note);

// Appends copies of the graph's calls, in the order of their capture. Returns false when memory
// runs out.
bool notes_calls(CUgraph graph, CapturedCalls *calls);
void captured_call_free(CapturedCall *call);

#endif
