// Graphs that are built, copied and changed by hand.
#include "tests/unit/simulator/fixture.h"

static CUdeviceptr word;

static void set_up(void) {
    collect_complaints();
    device_start();
    word = device_bytes(4);
}

TestSuite(graphs, .init = set_up);

static CUgraph new_graph(void) {
    CUgraph graph = NULL;
    OK(cuGraphCreate(&graph, 0));
    return graph;
}

#define APPENDING(digit)                                                                           \
    &(CUDA_KERNEL_NODE_PARAMS) {                                                                   \
        kernel("append"), 1, 1, 1, 1, 1, 1, .kernelParams = (void *[]) {                           \
            &word, &(unsigned) {                                                                   \
                digit                                                                              \
            }                                                                                      \
        }                                                                                          \
    }

static CUgraphNode append(CUgraph graph, unsigned digit, CUgraphNode after) {
    CUgraphNode node = NULL;
    OK(cuGraphAddKernelNode(&node, graph, &after, after != NULL, APPENDING(digit)));
    return node;
}

static CUgraphExec instantiate(CUgraph graph) {
    CUgraphExec executable = NULL;
    OK(cuGraphInstantiate(&executable, graph, 0));
    return executable;
}

static unsigned digits_of(CUgraphExec executable) {
    OK(cuMemsetD32(word, 0, 1));
    OK(cuGraphLaunch(executable, NULL));
    return read_word(word);
}

Test(graphs, an_edit_reaches_only_later_launches_of_one_executable) {
    CUgraph graph = new_graph();
    CUgraphNode first = append(graph, 1, NULL);
    CUgraphNode second = append(graph, 2, first);
    CUgraphExec executable = instantiate(graph);
    OK(cuGraphLaunch(executable, NULL));
    OK(cuGraphExecKernelNodeSetParams(executable, second, APPENDING(3)));
    OK(cuGraphNodeSetEnabled(executable, first, false));
    cr_assert_eq(read_word(word), 12);
    cr_assert_eq(digits_of(executable), 3);
    cr_assert_eq(digits_of(instantiate(graph)), 12);
    OK(cuGraphDestroy(graph));
    GIVES(cuGraphNodeSetEnabled(executable, first, true), CUDA_ERROR_INVALID_VALUE);
}

Test(graphs, an_update_pairs_by_edges_and_leaves_a_node_disabled) {
    CUgraph graph = new_graph(), reversed = new_graph();
    CUgraphNode first = append(graph, 1, NULL);
    append(graph, 2, first);
    CUgraphExec executable = instantiate(graph);
    OK(cuGraphNodeSetEnabled(executable, first, false));

    CUgraphExecUpdateResultInfo outcome;
    CUgraphNode late = append(reversed, 4, NULL);
    CUgraphNode early = append(reversed, 3, NULL);
    GIVES(cuGraphExecUpdate(executable, reversed, &outcome), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    cr_assert_eq(outcome.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
    CUresult (*connect)(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t) = NULL;
    OK(cuGetProcAddress("cuGraphAddDependencies", (void **)&connect, 10000, 0, NULL));
    OK(connect(reversed, &early, &late, 1));
    GIVES(connect(reversed, &early, &late, 1), CUDA_ERROR_INVALID_VALUE);
    OK(cuGraphExecUpdate(executable, reversed, &outcome));
    cr_assert_eq(digits_of(executable), 4);

    OK(connect(reversed, &late, &early, 1));
    GIVES(cuGraphInstantiate(&executable, reversed, 0), CUDA_ERROR_INVALID_VALUE);
}

Test(graphs, a_child_is_a_copy_that_runs_as_one_node) {
    CUgraph graph = new_graph(), child = new_graph();
    CUgraphNode first = append(graph, 1, NULL), middle = NULL;
    CUgraphNode last = append(child, 3, append(child, 2, NULL));
    OK(cuGraphAddChildGraphNode(&middle, graph, &first, 1, child));
    append(graph, 4, middle);
    OK(cuGraphDestroyNode(last));
    CUgraphExec executable = instantiate(graph);
    cr_assert_eq(digits_of(executable), 1234);
    GIVES(cuGraphExecChildGraphNodeSetParams(executable, middle, child), CUDA_ERROR_INVALID_VALUE);
}

Test(graphs, memory_nodes_rule_out_copies) {
    CUstream stream = new_stream(0);
    CUdeviceptr scratch = 0;
    CUgraph graph = NULL, clone = NULL;
    CUgraphNode node = NULL;
    test_module();
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemAllocAsync(&scratch, 4, stream));
    OK(launch("store", stream, scratch, 7));
    OK(cuMemcpyDtoDAsync(word, scratch, 4, stream));
    OK(cuMemFreeAsync(scratch, stream));
    OK(cuStreamEndCapture(stream, &graph));
    CUgraphExec executable = instantiate(graph);
    cr_assert_eq(digits_of(executable), 7);
    cr_assert_eq(digits_of(executable), 7);
    GIVES(cuGraphClone(&clone, graph), CUDA_ERROR_NOT_SUPPORTED);
    GIVES(cuGraphAddChildGraphNode(&node, new_graph(), NULL, 0, graph), CUDA_ERROR_NOT_SUPPORTED);
    GIVES(cuGraphInstantiate(&executable, graph, 0), CUDA_ERROR_INVALID_VALUE);
}
