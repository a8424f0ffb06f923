// Clones of graphs, the order of their nodes, and user objects.
#include "tests/hardware/assumptions/assumptions.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    NODES = 6,
    PAUSE_MILLISECONDS = 200 // for a destructor, which the driver calls from a thread of its own
};

static CUgraph new_graph(void) {
    CUgraph graph;
    NEED(cuGraphCreate(&graph, 0));
    return graph;
}

static CUgraph clone_of(CUgraph graph) {
    CUgraph clone;
    NEED(cuGraphClone(&clone, graph));
    return clone;
}

static CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec executable;
    NEED(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return executable;
}

static CUDA_KERNEL_NODE_PARAMS one_thread(CUfunction kernel, void **arguments) {
    return (CUDA_KERNEL_NODE_PARAMS){.func = kernel,
                                     .gridDimX = 1,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = 1,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = arguments};
}

static CUgraphNode add_kernel(CUgraph graph, CUfunction kernel, CUdeviceptr pointer, int value) {
    CUDA_KERNEL_NODE_PARAMS params = one_thread(kernel, (void *[]){&pointer, &value});
    CUgraphNode node;
    NEED(cuGraphAddKernelNode(&node, graph, NULL, 0, &params));
    return node;
}

static int value_of(CUgraphNode node) {
    CUDA_KERNEL_NODE_PARAMS params;
    NEED(cuGraphKernelNodeGetParams(node, &params));
    if (!params.kernelParams) {
        note("a node that was given kernelParams has none");
        return -1;
    }
    return *(const int *)params.kernelParams[1];
}

static CUgraphNode node_in(CUgraph clone, CUgraphNode original) {
    CUgraphNode node;
    NEED(cuGraphNodeFindInClone(&node, original, clone));
    return node;
}

static CUgraph capture_cooperative(CUfunction kernel, CUdeviceptr pointer, int value) {
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    void *arguments[] = {&pointer, &value};
    CUgraph graph;
    NEED(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    NEED(cuLaunchCooperativeKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, arguments));
    NEED(cuStreamEndCapture(stream, &graph));
    return graph;
}

// A programmatic edge needs compute capability 9.0.
static CUgraphEdgeData most_special_edge(void) {
    int major;
    NEED(
        cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, first_device()));
    CUgraphEdgeData programmatic = {.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                    .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    return major >= 9 ? programmatic : (CUgraphEdgeData){0};
}

void graph_clone(void) {
    CUfunction store = module_function("store");
    CUdeviceptr results = new_results();
    CUgraph graph = capture_cooperative(store, results, 1);
    CUgraphNode cooperative;
    NEED(cuGraphGetNodes(graph, &cooperative, &(size_t){1}));
    CUgraphNode first = add_kernel(graph, store, results + sizeof(int), 2);
    CUgraphNode second = add_kernel(graph, store, results + 2 * sizeof(int), 3);
    CUgraphEdgeData edge = most_special_edge();
    NEED(cuGraphAddDependencies_v2(graph, &first, &second, &edge, 1));
    CUgraph clone = clone_of(graph);

    CUkernelNodeAttrValue attribute;
    NEED(cuGraphKernelNodeGetAttribute(node_in(clone, cooperative), CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                       &attribute));
    expect(attribute.cooperative, "a cooperative node's clone has the attribute %d",
           attribute.cooperative);

    CUgraphNode before = NULL;
    CUgraphEdgeData cloned = {0};
    NEED(cuGraphNodeGetDependencies_v2(node_in(clone, second), &before, &cloned, &(size_t){1}));
    bool joins_clones = before == node_in(clone, first);
    expect(joins_clones && cloned.type == edge.type && cloned.from_port == edge.from_port,
           "an edge of type %d from port %d becomes one of type %d from port %d of %s node",
           edge.type, edge.from_port, cloned.type, cloned.from_port,
           joins_clones ? "the same" : "another");

    CUDA_KERNEL_NODE_PARAMS edited = one_thread(store, (void *[]){&results, &(int){9}});
    NEED(cuGraphKernelNodeSetParams(first, &edited));
    int value = value_of(node_in(clone, first));
    expect(value == 2, "an argument goes from 2 to 9 in the original, and is %d in the clone",
           value);
    NEED(cuGraphDestroy(graph));
    NEED(cuGraphLaunch(instantiate(clone), NULL));
    for (int i = 0; i < 3; i++) {
        value = read_result(results, i);
        expect(value == i + 1, "the node that was given %d stores %d", i + 1, value);
    }
}

// Two branches, with the nodes numbered by their argument.
static CUgraph capture_branches(CUfunction kernel, CUdeviceptr pointer) {
    CUstream streams[] = {new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING)};
    CUevent event;
    CUgraph graph;
    NEED(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    NEED(cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL));
    NEED(cuEventRecord(event, streams[0]));
    NEED(cuStreamWaitEvent(streams[1], event, 0));
    for (int i = 0; i < NODES; i++) {
        launch(kernel, 1, 0, streams[i % 2], pointer, i);
    }
    NEED(cuEventRecord(event, streams[1]));
    NEED(cuStreamWaitEvent(streams[0], event, 0));
    NEED(cuStreamEndCapture(streams[0], &graph));
    return graph;
}

typedef struct {
    char digits[NODES + 1];
} Order;

static Order order_of(CUgraph graph) {
    CUgraphNode nodes[NODES];
    size_t count = NODES;
    NEED(cuGraphGetNodes(graph, nodes, &count));
    Order order = {0};
    for (size_t i = 0; i < count && i < NODES; i++) {
        order.digits[i] = (char)('0' + value_of(nodes[i]));
    }
    return order;
}

static void expect_order(const char *name, CUgraph graph, Order expected) {
    Order order = order_of(graph);
    expect(strcmp(order.digits, expected.digits) == 0, "%s lists them as %s", name, order.digits);
}

void node_order(void) {
    CUfunction store = module_function("store");
    CUdeviceptr results = new_results();
    CUgraph graph = capture_branches(store, results), child;
    Order order = order_of(graph);
    note("a captured graph lists its nodes as %s", order.digits);
    expect_order("a second capture", capture_branches(store, results), order);
    expect_order("a clone", clone_of(graph), order);
    CUgraphNode parent;
    NEED(cuGraphAddChildGraphNode(&parent, new_graph(), NULL, 0, graph));
    NEED(cuGraphChildGraphNodeGetGraph(parent, &child));
    expect_order("a child graph", child, order);
}

static atomic_bool is_destroyed;

static void mark_destroyed(void *unused) {
    (void)unused;
    is_destroyed = true;
}

static void expect_alive(const char *when) {
    sleep_milliseconds(PAUSE_MILLISECONDS);
    bool is_alive = !is_destroyed;
    expect(is_alive, "the object is %s %s", is_alive ? "alive" : "destroyed", when);
}

static void *let_kernel_end(void *flag) {
    expect_alive("while only a launch is left");
    *(volatile int *)flag = 1;
    return NULL;
}

void user_objects(void) {
    CUdeviceptr on_device;
    volatile int *flag = new_host_page(&on_device);
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph = new_graph();
    add_kernel(graph, module_function("wait_for"), on_device, 1);
    CUuserObject object;
    NEED(cuUserObjectCreate(&object, &is_destroyed, mark_destroyed, 1,
                            CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
    NEED(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));

    CUgraph clone = clone_of(graph);
    NEED(cuGraphDestroy(graph));
    expect_alive("while only a clone is left");
    CUgraphExec executable = instantiate(clone);
    NEED(cuGraphDestroy(clone));
    expect_alive("while only an executable is left");

    // Another thread ends the kernel, in case the destruction waits for it.
    pthread_t thread;
    NEED(cuGraphLaunch(executable, stream));
    NEED(pthread_create(&thread, NULL, let_kernel_end, (void *)flag) ? CUDA_ERROR_OPERATING_SYSTEM
                                                                     : CUDA_SUCCESS);
    NEED(cuGraphExecDestroy(executable));
    pthread_join(thread, NULL);
    NEED(cuCtxSynchronize());
    sleep_milliseconds(PAUSE_MILLISECONDS);
    note("the object is %s after the launch; a driver may destroy it at any time from here",
         is_destroyed ? "destroyed" : "alive");
}
