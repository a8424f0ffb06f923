// If memory runs out for a note, a node loses its call stack. A library call loses its check, and
// its kernels then count as unchecked.
#include "inject/graphs/notes.h"

#include <stdlib.h>

#include "inject/system/driver.h"
#include "inject/system/hash_table.h"
#include "inject/system/lock.h"

typedef struct NodeNote NodeNote;

typedef struct {
    CUgraph graph;
    NodeNote *nodes;
    CapturedCalls calls;
    UT_hash_handle hh;
} GraphNotes;

struct NodeNote {
    CUgraphNode node;
    Note note;
    UT_hash_handle hh;
};

static Lock lock;
static GraphNotes *graphs;
static uint64_t last_call;

void captured_call_free(CapturedCall *call) {
    if (call) {
        free(call->anchors.items);
        free(call);
    }
}

// Appends a copy of the call with these anchors. Returns the copy, or NULL when memory runs out.
static CapturedCall *append_call(CapturedCalls *calls, const CapturedCall *call,
                                 const CUgraphNode *anchors, size_t count) {
    CapturedCall *copy = malloc(sizeof *copy), **place = NULL;
    if (copy) {
        *copy = *call;
        copy->anchors = (NodeList){0};
    }
    if (!copy || !node_list_set(&copy->anchors, anchors, count) || !(place = LIST_APPEND(calls))) {
        captured_call_free(copy);
        return NULL;
    }
    return *place = copy;
}

static GraphNotes *find_graph(CUgraph graph) {
    GraphNotes *notes;
    HASH_FIND_PTR(graphs, &graph, notes);
    return notes;
}

static GraphNotes *get_graph(CUgraph graph) {
    GraphNotes *notes = find_graph(graph);
    if (!notes && (notes = calloc(1, sizeof *notes))) {
        notes->graph = graph;
        HASH_ADD_PTR(graphs, graph, notes);
        if (!notes->hh.tbl) {
            free(notes);
            return NULL;
        }
    }
    return notes;
}

static NodeNote *find_node(const GraphNotes *notes, CUgraphNode node) {
    NodeNote *entry = NULL;
    if (notes) {
        HASH_FIND_PTR(notes->nodes, &node, entry);
    }
    return entry;
}

static bool set_note(GraphNotes *notes, CUgraphNode node, const Note *note) {
    NodeNote *entry = find_node(notes, node);
    if (!entry && notes && (entry = calloc(1, sizeof *entry))) {
        entry->node = node;
        HASH_ADD_PTR(notes->nodes, node, entry);
        if (!entry->hh.tbl) {
            free(entry);
            return false;
        }
    }
    if (entry) {
        entry->note = *note;
    }
    return entry != NULL;
}

static CUcontext or_current(CUcontext context) {
    if (!context) {
        driver.CtxGetCurrent(&context);
    }
    return context;
}

void notes_add_node(CUgraph graph, CUgraphNode node, CUfunction kernel, CUcontext context) {
    Note note = {.kernel = kernel, .context = or_current(context)};
    call_stack_capture(&note.stack);
    lock_take(&lock);
    set_note(get_graph(graph), node, &note);
    lock_release(&lock);
}

void notes_add_captured_node(CUstream stream, CUfunction kernel) {
    Frontier frontier;
    if (topology_frontier(stream, &frontier) && frontier.count == 1) {
        notes_add_node(frontier.graph, frontier.nodes[0], kernel, NULL);
    }
}

// A library may launch by routes that no hook sees, so its nodes are found by walking back.
static void claim_nodes(GraphNotes *notes, const CapturedCall *call) {
    Note note = {.stack = call->stack, .context = call->context, .call = call->id};
    NodeList unvisited = {0}, earlier = {0};
    bool goes_on = node_list_set(&unvisited, call->anchors.items, call->anchors.count);
    while (goes_on && unvisited.count > 0) {
        CUgraphNode node = unvisited.items[--unvisited.count];
        if (find_node(notes, node)) {
            continue;
        }
        goes_on = set_note(notes, node, &note) && !topology_dependencies(node, &earlier);
        for (size_t i = 0; goes_on && i < earlier.count; i++) {
            goes_on = node_list_add(&unvisited, earlier.items[i]);
        }
    }
    free(unvisited.items);
    free(earlier.items);
}

// If this were inlined, its large frame would be on the stack of every launch.
__attribute__((noinline)) void notes_add_captured_call(CUstream stream, const Op *op) {
    Frontier frontier;
    if (!topology_frontier(stream, &frontier)) {
        return;
    }
    CapturedCall call = {.op = *op, .context = or_current(NULL)};
    if (op->stack) {
        call.stack = *op->stack;
    } else {
        call_stack_capture(&call.stack);
    }
    lock_take(&lock);
    call.id = ++last_call;
    GraphNotes *notes = get_graph(frontier.graph);
    const CapturedCall *added =
        notes ? append_call(&notes->calls, &call, frontier.nodes, frontier.count) : NULL;
    if (added && !op->only_looks && op->exchange.role != EXCHANGE_BEFORE) {
        claim_nodes(notes, added);
    }
    lock_release(&lock);
}

static bool is_anchored_at(const CapturedCall *call, CUgraphNode node) {
    bool found = false;
    for (size_t i = 0; i < call->anchors.count; i++) {
        found |= call->anchors.items[i] == node;
    }
    return found;
}

static void drop_calls(GraphNotes *notes, uint64_t id, CUgraphNode anchor) {
    size_t kept = 0;
    for (size_t i = 0; i < notes->calls.count; i++) {
        CapturedCall *call = notes->calls.items[i];
        if (call->id == id || is_anchored_at(call, anchor)) {
            captured_call_free(call);
        } else {
            notes->calls.items[kept++] = call;
        }
    }
    notes->calls.count = kept;
}

// The driver does not say which graph a node is in.
void notes_change_kernel(CUgraphNode node, CUfunction kernel, CUcontext context) {
    lock_take(&lock);
    for (GraphNotes *notes = graphs; notes; notes = notes->hh.next) {
        NodeNote *entry = find_node(notes, node);
        if (!entry) {
            continue;
        }
        if (entry->note.call) {
            drop_calls(notes, entry->note.call, NULL);
        }
        entry->note.kernel = kernel;
        entry->note.context = or_current(context);
    }
    lock_release(&lock);
}

void notes_remove_node(CUgraphNode node) {
    lock_take(&lock);
    for (GraphNotes *notes = graphs; node && notes; notes = notes->hh.next) {
        NodeNote *entry = find_node(notes, node);
        drop_calls(notes, entry ? entry->note.call : 0, node);
        if (entry) {
            HASH_DELETE(hh, notes->nodes, entry);
            free(entry);
        }
    }
    lock_release(&lock);
}

static void forget_one(CUgraph graph) {
    lock_take(&lock);
    GraphNotes *notes = find_graph(graph);
    if (notes) {
        HASH_DELETE(hh, graphs, notes);
    }
    lock_release(&lock);
    if (!notes) {
        return;
    }
    NodeNote *entry = notes->nodes;
    HASH_CLEAR(hh, notes->nodes);
    for (NodeNote *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
    for (size_t i = 0; i < notes->calls.count; i++) {
        captured_call_free(notes->calls.items[i]);
    }
    free(notes->calls.items);
    free(notes);
}

void notes_forget(CUgraph graph) {
    Topology topology;
    topology_read(&topology, graph);
    for (size_t i = 0; i < topology.count; i++) {
        if (topology.nodes[i].child) {
            notes_forget(topology.nodes[i].child);
        }
    }
    topology_free(&topology);
    forget_one(graph);
}

void notes_forget_captured(CUstream stream) {
    Frontier frontier;
    if (topology_frontier(stream, &frontier)) {
        forget_one(frontier.graph);
    }
}

static void copy_call(GraphNotes *notes, const Topology *to, const CapturedCall *call,
                      const Topology *from) {
    CapturedCall *copy = append_call(&notes->calls, call, call->anchors.items, call->anchors.count);
    for (size_t i = 0; copy && i < copy->anchors.count; i++) {
        size_t index = topology_find(from, copy->anchors.items[i]);
        copy->anchors.items[i] = index == NO_NODE ? NULL : to->nodes[index].handle;
    }
}

static void copy_one(CUgraph copy, const Topology *to, CUgraph graph, const Topology *from) {
    lock_take(&lock);
    const GraphNotes *original = find_graph(graph);
    GraphNotes *notes = original ? get_graph(copy) : NULL;
    for (size_t i = 0; notes && i < from->count; i++) {
        const NodeNote *entry = find_node(original, from->nodes[i].handle);
        if (entry) {
            set_note(notes, to->nodes[i].handle, &entry->note);
        }
    }
    for (size_t i = 0; notes && i < original->calls.count; i++) {
        copy_call(notes, to, original->calls.items[i], from);
    }
    lock_release(&lock);
}

// The driver pairs the nodes of a clone but not those of a child, so both are paired by index.
void notes_copy(CUgraph copy, CUgraph graph) {
    Topology to = {0}, from = {0};
    notes_forget(copy);
    if (!topology_read(&to, copy) && !topology_read(&from, graph) && topologies_match(&to, &from)) {
        copy_one(copy, &to, graph, &from);
        for (size_t i = 0; i < from.count; i++) {
            if (from.nodes[i].child) {
                notes_copy(to.nodes[i].child, from.nodes[i].child);
            }
        }
    }
    topology_free(&to);
    topology_free(&from);
}

// A child that was moved into its node is still the same graph.
void notes_copy_to_child(CUgraphNode node, CUgraph graph) {
    CUgraph child;
    if (driver.GraphChildGraphNodeGetGraph(node, &child) == CUDA_SUCCESS && child != graph) {
        notes_copy(child, graph);
    }
}

bool notes_find(CUgraph graph, CUgraphNode node, Note *note) {
    lock_take(&lock);
    const NodeNote *entry = find_node(find_graph(graph), node);
    if (entry) {
        *note = entry->note;
    }
    lock_release(&lock);
    return entry != NULL;
}

bool notes_calls(CUgraph graph, CapturedCalls *calls) {
    bool kept = true;
    lock_take(&lock);
    const GraphNotes *notes = find_graph(graph);
    for (size_t i = 0; kept && notes && i < notes->calls.count; i++) {
        const CapturedCall *call = notes->calls.items[i];
        kept = append_call(calls, call, call->anchors.items, call->anchors.count);
    }
    lock_release(&lock);
    return kept;
}
